"""Components that a Scrapy user might write."""

import json
from collections import Counter
from copy import deepcopy
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from scrapy import Request, signals
from scrapy.exceptions import DropItem
from scrapy.http import HtmlResponse

from .server import page

SIGNALS = (
    "request_scheduled",
    "request_reached_downloader",
    "headers_received",
    "response_downloaded",
    "response_received",
    "item_scraped",
)


class Base:
    def __init__(self, crawler):
        self.crawler = crawler

    @classmethod
    def from_crawler(cls, crawler):
        return cls(crawler)


class Observer(Base):
    """Writes down the signals and the statistics."""

    def __init__(self, crawler):
        super().__init__(crawler)
        self.seen = Counter()
        for name in SIGNALS:
            crawler.signals.connect(
                lambda name=name: self.seen.update([name]), getattr(signals, name), weak=False
            )
        crawler.signals.connect(self.latency, signals.response_downloaded)
        crawler.signals.connect(self.write, signals.spider_closed)

    def latency(self, request):
        self.seen["download_latency"] += request.meta["download_latency"] > 0

    def write(self):
        seen = {**self.seen, **self.crawler.stats.get_stats()}
        Path("observed.json").write_text(json.dumps(seen, default=str))


class Login(Base):
    """Logs in before the first page, posts to /search, and gives /jar a cookie."""

    done = False

    async def process_request(self, request):
        if request.url.endswith("/") and not self.done:
            self.done = True
            login = Request(f"{request.url}login", method="POST", body="user=ann")
            await self.crawler.engine.download_async(login)
        if request.url.endswith("/search") and request.method == "GET":
            return Request(request.url, method="POST", body="q=otter")
        if request.url.endswith("/jar") and not request.cookies:
            return request.replace(cookies={"flavour": "ginger"})
        return None


@dataclass
class Note:
    text: str


class MoreRequests(Base):
    """Adds requests and an item to the home page's output."""

    async def process_spider_output(self, response, result):
        async for output in result:
            yield output
        if response.url.endswith("/"):
            for path in ("unlinked", "private", "a"):
                yield Request(response.urljoin(path), headers={"X-Mine": "yes"})
            for _ in range(2):
                yield Request(response.urljoin("api"), callback=self.read)
            yield Request(self.crawler.settings["ELSEWHERE"], callback=self.read, dont_filter=True)

    def read(self, response):
        return Note(response.text)


class Copier:
    def process_item(self, item):
        json.dumps(asdict(item))
        return replace(deepcopy(item))


class SecondCopier(Copier):
    pass


class Vandal:
    """Empties the groups in place, and then drops /p1 and passes /p2 on as a dict."""

    def process_item(self, item):
        for terms in item.groups.values():
            terms.clear()
        item.groups["body"]["vandal"] = 1
        if item.url.endswith("/p1"):
            raise DropItem("not for the file")
        return asdict(item) if item.url.endswith("/p2") else replace(item, title="Mine")


class OwnProxy(Base):
    def process_request(self, request):
        request.meta["proxy"] = self.crawler.settings["OWN_PROXY"]
        request.headers["Proxy-Authorization"] = "Basic YW5uOnB3"


class OfflineHandler(Base):
    """A download handler that sends nothing. Its pages link to a private address."""

    lazy = False

    async def download_request(self, request):
        with Path("handled").open("a") as file:
            print(request.url, file=file)
        title = "Second" if request.url.endswith("/a") else "First"
        return HtmlResponse(request.url, body=page(title, "/a", "http://10.0.0.1/").encode())

    async def close(self):
        pass
