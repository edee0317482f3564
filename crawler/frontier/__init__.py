"""The frontier: which URL is fetched next, by whom, and how each one ended."""
