"""Where the frontier meets Scrapy's engine."""
