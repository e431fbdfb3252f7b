"""Where prompts come from: a folder or a store."""
