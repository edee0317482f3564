"""Answering requests without the network: from an archive, or from the quarantine."""

import logging
from contextlib import ExitStack
from pathlib import Path
from typing import IO

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import IgnoreRequest
from scrapy.http import Response

from sitevec.crawler.download.archives.captures import Capture, Holder
from sitevec.crawler.download.archives.folders import read_saved
from sitevec.crawler.download.base import Component
from sitevec.crawler.stand_ins.tables import reply_of
from sitevec.crawler.web.errors import FetchError
from sitevec.features.store import causes

logger = logging.getLogger(__name__)


class ArchiveMiddleware(Component):
    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._limit = self.settings.getint("DOWNLOAD_MAXSIZE")
        self._closer = ExitStack()
        self._open: dict[tuple[str, str], IO[bytes]] = {}
        crawler.signals.connect(self._closer.close, signals.spider_closed)

    def process_request(self, request: Request) -> Response:
        if (lease := request.meta.get("lease")) is None:
            raise IgnoreRequest("an archive is read offline")
        capture = Capture.from_text(lease.url, lease.target)
        request.meta["saved_at"] = capture.saved_at
        if capture.holder is Holder.GONE:
            return Response(request.url, status=410, flags=["archived"])
        headers, body = self._read(capture)
        return Response(request.url, headers=headers, body=body, flags=["archived"])

    def _read(self, capture: Capture) -> tuple[dict[str, list[str]], bytes]:
        if capture.holder is Holder.FILE:
            return {"content-type": ["text/html"]}, read_saved(Path(capture.path), self._limit)
        if capture.holder is Holder.DAMAGE:
            logger.warning("Damaged WARC record: %r", capture.url)
            raise FetchError(causes.DAMAGED_WARC)
        from sitevec.crawler.download.archives import warc

        # Records are leased in file order, and a file gzipped as a whole is slow to rewind.
        file = capture.path, capture.member
        if file not in self._open:
            self._closer.close()
            self._open.clear()
            try:
                opened = self._closer.enter_context(warc.open_warc(*file, capture.holder))
            except OSError as error:
                raise FetchError(causes.UNREADABLE_FILE.about(error.strerror)) from None
            self._open[file] = opened
        return warc.read(self._open[file], capture.offset, self._limit)


class ReplayMiddleware(Component):
    """A page that was cleared in the quarantine is not fetched a second time."""

    def process_request(self, request: Request) -> Response | None:
        lease = request.meta.get("lease")
        if not (lease and lease.released and (reply := reply_of(self.job.db, lease.key))):
            return None
        request.meta.update(saved_at=reply.fetched_at, network=reply.network, dont_cache=True)
        flags = ["cached", "replayed"]
        return Response(request.url, headers=reply.headers, body=reply.body, flags=flags)
