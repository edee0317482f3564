"""Comparing two versions of a page, and telling its own changes from its site's and from noise."""
