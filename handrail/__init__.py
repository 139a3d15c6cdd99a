"""A local-first, deterministic and audited counseling service."""

__version__ = "0.1.0"
