"""Downloader middlewares that change where a request goes, or seems to go."""

from .components import Base


class Rewrite(Base):
    def process_request(self, request):
        url = self.crawler.settings.getdict("REWRITES").get(request.url)
        return url and request.replace(url=url)


class OneServer(Base):
    """Loopback has no ceiling, so this passes all hosts off as one public server."""

    def process_request(self, request):
        request.meta["server"] = "one"
