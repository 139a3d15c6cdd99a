"""What a message is about, and what the person wants from it."""
