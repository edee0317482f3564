"""Telling a page's content from its noise: the density rule, the model and site templates."""
