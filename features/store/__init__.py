"""The store: pages, vectors, vocabulary and history, in SQLite or PostgreSQL."""
