"""The figures of a study, and its dashboard."""
