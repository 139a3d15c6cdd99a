"""The language model and the embedder: which there are, getting them, and running them."""
