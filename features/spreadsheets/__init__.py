"""Files of URLs, with labels beside them, as people write them: for seeds and for labels."""
