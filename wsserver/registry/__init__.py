"""Prompts: their files, their templates and the registry that serves them. No networking."""
