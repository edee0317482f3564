"""Leasing URLs to workers and committing their outcomes, from a run's start to its end."""
