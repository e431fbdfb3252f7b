"""The models' APIs, as they are documented and as other servers imitate them."""
