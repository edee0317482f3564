"""Pages to features, and features to matrices. A plain library: no Scrapy, no network."""
