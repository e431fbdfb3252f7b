"""JSON-RPC and the methods that it carries. No networking."""
