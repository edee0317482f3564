"""The download handler, the downloader middlewares, and archives."""
