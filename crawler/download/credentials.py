"""Adding a host's login and secret headers to a request, for the time of its download only."""

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response

from sitevec.crawler.config.secrets import Credentials
from sitevec.crawler.download.base import Component


class CredentialsMiddleware(Component):
    """No cache, log or copy of the request for another host ever sees them."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._credentials = Credentials(self.settings, self.job.seeds)

    def process_request(self, request: Request) -> None:
        for name, value in self._credentials.headers(request.url).items():
            from_jar = request.headers.getlist(name) if name.lower() == "cookie" else []
            request.headers[name] = b"; ".join([value.encode(), *from_jar])

    def process_response(self, request: Request, response: Response) -> Response:
        self.process_exception(request, None)
        return response

    def process_exception(self, request: Request, exception: Exception | None) -> None:
        for name in self._credentials.headers(request.url):
            request.headers.pop(name, None)
