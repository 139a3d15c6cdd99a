"""Documents become passages, and passages a versioned index."""
