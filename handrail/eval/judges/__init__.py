"""Judges of replies, and how far each can be believed."""
