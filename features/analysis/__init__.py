"""Finding pages: those like a given one, and those with some words."""
