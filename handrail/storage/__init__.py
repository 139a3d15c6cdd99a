"""The database: conversations, the audit chain, and the one transaction that joins them."""
