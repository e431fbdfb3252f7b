"""The two databases behind one interface, and the migrations that make their tables."""
