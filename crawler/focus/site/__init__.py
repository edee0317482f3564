"""`scope=site`: keeping a crawl to its seeds' sites, as their features and links tell them."""

from sitevec.crawler.focus.site.guide import SiteGuide

__all__ = ["SiteGuide"]
