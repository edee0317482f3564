"""The signals that sitevec's components send each other, beside Scrapy's own."""

extraction_started = object()  # with `lease`: work begins that may hang or kill the process
lease_ended = object()  # with `outcome`
other_item_scraped = object()  # with `item`: one that a user's component made
downloads_aborted = object()  # with `final`: whether the crawl is stopping
store_polled = object()  # several times a second, while the store answers
