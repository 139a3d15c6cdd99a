"""The hash chain and its verifier. Nothing here imports a machine-learning package."""
