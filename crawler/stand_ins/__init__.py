"""Telling a page from what stands in for it: a soft 404, a wall, a maintenance notice."""
