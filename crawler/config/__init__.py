"""A crawl's arguments and settings, checked."""
