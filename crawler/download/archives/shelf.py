"""Scrapy's requests, answered from an archive."""

from contextlib import ExitStack
from pathlib import Path
from typing import IO

from scrapy import Request
from scrapy.http import Response

from sitevec.crawler.download.archives.captures import Capture, Holder
from sitevec.crawler.download.archives.folders import read_saved
from sitevec.crawler.download.downloader import Source
from sitevec.crawler.download.errors import FetchError


class Shelf(Source):
    def __init__(self, limit: int) -> None:
        self._limit = limit
        self._closer = ExitStack()
        self._open: dict[str, IO[bytes]] = {}

    async def fetch(self, request: Request) -> Response:
        capture: Capture = request.meta["capture"]
        if capture.holder is Holder.FILE:
            headers, body = (
                {"content-type": "text/html"},
                read_saved(Path(capture.path), self._limit),
            )
        else:
            headers, body = self._read_record(capture)
        return Response(request.url, headers=headers, body=body, request=request)

    def _read_record(self, capture: Capture) -> tuple[dict[str, str], bytes]:
        from sitevec.crawler.download.archives import warc

        # Records are leased in file order, and a file gzipped as a whole is slow to rewind.
        if capture.path not in self._open:
            self._closer.close()
            self._open.clear()
            try:
                self._open[capture.path] = self._closer.enter_context(
                    warc.open_warc(capture.path, capture.holder)
                )
            except OSError as error:
                raise FetchError(f"unreadable file ({error.strerror})") from None
        return warc.read(self._open[capture.path], capture.offset, self._limit)

    async def close(self) -> None:
        self._closer.close()
