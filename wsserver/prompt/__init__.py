"""Prompts: their files, templates, arguments and results. No networking."""
