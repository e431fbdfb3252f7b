"""Canaries: the moves that run one, how each side fares, and the guard that ends a bad one."""
