"""Signing in with a provider, and admitting the JWTs of trusted issuers."""
