"""Fetching: HTTP, the address guard, credentials and the browser."""
