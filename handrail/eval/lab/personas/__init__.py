"""Who the simulated patients are."""
