"""Versions and labels, in SQLite or PostgreSQL. Other packages import only `store.py`."""
