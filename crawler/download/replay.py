"""Answering from the quarantine, so that a page which was cleared there is not fetched twice."""

from scrapy import Request
from scrapy.http import Response

from sitevec.crawler.download.base import Component
from sitevec.crawler.stand_ins.tables import reply_of


class ReplayMiddleware(Component):
    def process_request(self, request: Request) -> Response | None:
        lease = request.meta.get("lease")
        if not (lease and lease.released and (reply := reply_of(self.job.db, lease.key))):
            return None
        request.meta.update(saved_at=reply.fetched_at, network=reply.network, dont_cache=True)
        flags = ["cached", "replayed"]
        return Response(request.url, headers=reply.headers, body=reply.body, flags=flags)
