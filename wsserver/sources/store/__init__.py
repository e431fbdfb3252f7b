"""Versions, labels and their history, in SQLite or PostgreSQL."""
