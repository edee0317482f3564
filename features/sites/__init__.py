"""Grouping pages into sites, by their templates and links."""
