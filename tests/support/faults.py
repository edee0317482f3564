"""Components of a user's own that go wrong, each on the URL that names the fault."""

import asyncio
import os
import signal
import sqlite3
import time
from pathlib import Path

from scrapy.exceptions import DropItem, IgnoreRequest
from scrapy.exporters import JsonLinesItemExporter


class FaultyPipeline:
    async def process_item(self, item):
        fault = item.url.rpartition("/")[2]
        while fault == "spin":
            pass
        if fault == "busy":
            time.sleep(2)
        if fault == "die":
            os.kill(os.getpid(), signal.SIGKILL)
        if fault == "stall" and not Path("stalled").exists():
            Path("stalled").touch()
            writer = sqlite3.connect(os.environ["SITEVEC_STORE"])
            writer.execute("BEGIN IMMEDIATE")
            os.kill(os.getpid(), signal.SIGSTOP)
        if fault == "drop":
            raise DropItem("unwanted")
        if fault.startswith("raise"):
            raise ZeroDivisionError
        if fault == "wait":
            await asyncio.sleep(600)
        return item


class FaultyMiddleware:
    def process_request(self, request):
        if request.url.endswith("/ignore"):
            raise IgnoreRequest

    async def process_spider_output(self, response, result):
        async for output in result:
            if not response.url.endswith("/swallow"):
                yield output


class DyingExporter(JsonLinesItemExporter):
    """Is killed in the middle of a line, once on each page whose number ends in 7."""

    def export_item(self, item):
        mark = Path("died-on-" + item["url"].rpartition("/")[2])
        if item["url"].endswith("7") and not mark.exists():
            mark.touch()
            self.file.write(b'{"url": "http')
            self.file.flush()
            os.kill(os.getpid(), signal.SIGKILL)
        super().export_item(item)
