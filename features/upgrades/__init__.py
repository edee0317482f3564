"""Opening a store, and bringing its format and its vectors up to date."""
