"""Decides how much danger a message shows, before anything else sees it."""
