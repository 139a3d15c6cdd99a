"""Benchmarking a counselor, with results that others can verify."""
