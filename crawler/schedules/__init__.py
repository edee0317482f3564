"""Recurring crawls: when they are due, how they are stored, and the service that runs them."""
