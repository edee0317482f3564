"""The web's rules, without Scrapy: robots.txt, sitemaps, scope, addresses and seeds."""
