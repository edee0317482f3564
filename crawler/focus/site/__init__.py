"""`scope=site`: keeping a crawl to its seeds' sites, as their features and links tell them."""

from sitevec.crawler.focus.site.strategy import SiteStrategy

__all__ = ["SiteStrategy"]
