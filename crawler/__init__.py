"""Everything that knows Scrapy or the network. Importing the package itself loads neither."""

from sitevec.crawler.api import crawl

__all__ = ["crawl"]
