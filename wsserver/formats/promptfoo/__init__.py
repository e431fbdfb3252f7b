"""A promptfoo config, read as its version 0.126 reads it, and written as prompts with cases."""
