"""A small example web, and a tour of the commands on it."""
