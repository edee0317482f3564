"""Grouping pages into sites, by their templates, links and folders."""
