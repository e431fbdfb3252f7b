"""A folder of prompt files as a source."""
