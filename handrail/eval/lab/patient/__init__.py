"""The simulated patient. It sees only what the counselor says."""
