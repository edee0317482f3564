"""The rules of one robots.txt."""

from protego import Protego


class Rules:
    def __init__(self, body: bytes, agent: str) -> None:
        self._agent = agent
        self._parsed = Protego.parse(body.decode("utf-8-sig", errors="replace"))
        self.crawl_delay: float = self._parsed.crawl_delay(agent) or 0.0
        self.sitemaps: list[str] = list(self._parsed.sitemaps)

    def allows(self, url: str) -> bool:
        return self._parsed.can_fetch(url, self._agent)
