"""Snapshots to matrices: choose the columns, weight the counts, write the files."""
