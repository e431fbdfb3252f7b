"""Each kind of write, and the checks on its moves. It joins the store and features."""
