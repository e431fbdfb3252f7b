"""What the `config` of a prompt asks of a model call, in one form for every provider."""
