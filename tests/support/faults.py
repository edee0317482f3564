"""Components of a user's own that go wrong, each on the URL that names the fault."""

import os
import signal

from scrapy.exceptions import DropItem, IgnoreRequest


class FaultyPipeline:
    def process_item(self, item):
        fault = item.url.rpartition("/")[2]
        while fault == "spin":
            pass
        if fault == "die":
            os.kill(os.getpid(), signal.SIGKILL)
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
