"""What a user would write instead of sitevec, and the floors: Scrapy only fetching.

python -m benchmarks.stacks trafilatura|resiliparse|floor|bare FILE_OF_URLS

The stacks crawl from those URLs, and the floor fetches just them. `bare` gets a 304 for each, with
no middleware or extension.
"""

import sys
from pathlib import Path
from urllib.parse import urlsplit

import scrapy
from scrapy.crawler import AsyncCrawlerProcess
from scrapy.linkextractors import LinkExtractor

# The same number of connections as sitevec opens to loopback hosts.
SETTINGS = {
    "LOG_LEVEL": "ERROR",
    "ROBOTSTXT_OBEY": True,
    "CONCURRENT_REQUESTS": 64,
    "CONCURRENT_REQUESTS_PER_DOMAIN": 16,
    "TELNETCONSOLE_ENABLED": False,
    "REMOTE_CONTROL_ENABLED": False,
    "COOKIES_ENABLED": False,
}


class Glue(scrapy.Spider):
    name = "glue"

    def __init__(self, seeds, main_text, texts):
        super().__init__()
        self.seeds, self.main_text, self.texts = seeds, main_text, texts
        self.links = LinkExtractor(allow_domains=[urlsplit(seed).netloc for seed in seeds])

    async def start(self):
        for seed in self.seeds:
            yield scrapy.Request(seed)

    def parse(self, response):
        if isinstance(response, scrapy.http.HtmlResponse):
            self.texts.append(self.main_text(response.text) or "")
            for link in self.links.extract_links(response):
                yield scrapy.Request(link.url)


class Floor(scrapy.Spider):
    name = "floor"

    def parse(self, response):
        self.texts.append("")


class Bare(Floor):
    @classmethod
    def update_settings(cls, settings):
        for kind in ("DOWNLOADER_MIDDLEWARES", "SPIDER_MIDDLEWARES", "EXTENSIONS"):
            settings.set(f"{kind}_BASE", {}, "spider")

    async def start(self):
        for url in self.start_urls:
            yield scrapy.Request(url, headers={"If-None-Match": "*"}, dont_filter=True)

    def parse(self, response):
        assert response.status == 304
        self.texts.append("")


FLOORS = {"floor": Floor, "bare": Bare}


def main_text_by(extractor):
    if extractor == "trafilatura":
        import trafilatura

        return lambda html: trafilatura.extract(html, include_comments=False)
    from resiliparse.extract.html2text import extract_plain_text

    return lambda html: extract_plain_text(html, main_content=True)


def main(stack, file):
    process, texts, urls = AsyncCrawlerProcess(SETTINGS), [], Path(file).read_text().split()
    if stack in FLOORS:
        process.crawl(FLOORS[stack], start_urls=urls, texts=texts)
    else:
        process.crawl(Glue, urls, main_text_by(stack), texts)
    process.start()
    if stack not in FLOORS:
        from sklearn.feature_extraction.text import CountVectorizer

        CountVectorizer(stop_words="english").fit_transform(texts)
    print(len(texts))


if __name__ == "__main__":
    main(*sys.argv[1:])
