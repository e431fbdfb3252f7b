"""Writes the module that gives an app's type checker the prompts' names, arguments and outputs."""
