"""The conversation: its state, its stages, and the counselor that answers each message."""
