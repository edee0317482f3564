"""From bytes to a parsed page, and the one description of it that all else reads."""
