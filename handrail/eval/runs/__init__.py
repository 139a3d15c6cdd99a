"""A run: its folder, its five stages, and its signed manifest."""
