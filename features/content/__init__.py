"""Main content: cut a page into blocks of text, and tell the content from the noise."""
