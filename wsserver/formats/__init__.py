"""Other tools' prompts, translated to our own format. Nothing in one is run or resolved."""
