"""A page in other forms: as Markdown, as metadata, and from PDF."""
