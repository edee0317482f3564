"""Web archives: writing WARC, and reading it or a folder of saved pages."""
