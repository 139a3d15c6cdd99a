"""Finds the guideline passages that bear on a person's concern, or none."""
