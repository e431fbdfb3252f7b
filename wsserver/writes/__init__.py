"""Each kind of write, and the rules that its moves must pass. It joins the store and features."""
