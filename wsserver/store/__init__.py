"""Versions and labels, in SQLite or PostgreSQL. One SQL text runs on both."""
