"""The template engine. Jinja parses, the nodes that we allow become a tree, and that closures.

Nothing of Jinja's runtime is used, so a template can do only what is written in this package:
it reads JSON data, and charges a Budget for whatever could take long or grow large.
"""
