"""Strategies that steer a crawl towards a topic or within a site."""
