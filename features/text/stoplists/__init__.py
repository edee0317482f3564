"""Function words only, a file for each ISO 639-1 code. Words are split and folded on reading."""
