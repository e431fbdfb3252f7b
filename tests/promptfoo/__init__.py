"""Cases that must get the verdict that promptfoo gives them. table.py says how a row is written."""
