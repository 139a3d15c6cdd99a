"""The laboratory: simulated patients, whole courses of therapy, and what they come to."""
