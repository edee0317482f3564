"""Everything that knows Scrapy or the network."""
