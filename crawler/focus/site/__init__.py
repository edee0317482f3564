"""`scope=site`: keep a crawl within its seeds' sites, told by features, links and folders."""

from sitevec.crawler.focus.site.strategy import SiteStrategy

__all__ = ["SiteStrategy"]
