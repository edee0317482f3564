"""Components of a user's own that go wrong, each on the URL that names the fault."""

import os
import signal
import sqlite3
from pathlib import Path

from scrapy.exceptions import DropItem, IgnoreRequest


class FaultyPipeline:
    def process_item(self, item):
        fault = item.url.rpartition("/")[2]
        while fault == "spin":
            pass
        if fault == "die":
            os.kill(os.getpid(), signal.SIGKILL)
        if fault == "stall" and not Path("stalled").exists():
            Path("stalled").touch()
            writer = sqlite3.connect(os.environ["SITEVEC_STORE"])
            writer.execute("BEGIN IMMEDIATE")
            os.kill(os.getpid(), signal.SIGSTOP)
        if fault == "drop":
            raise DropItem("unwanted")
        if fault == "raise":
            raise ZeroDivisionError
        return item


class FaultyMiddleware:
    def process_request(self, request):
        if request.url.endswith("/ignore"):
            raise IgnoreRequest

    async def process_spider_output(self, response, result):
        async for output in result:
            if not response.url.endswith("/swallow"):
                yield output
