"""Best-first crawling towards a topic, learned from its words and from the crawl itself."""
