"""One HTTP request: guarded, bounded, sent as written, and never redirected or retried here."""

import asyncio
import socket
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import aiohttp
from multidict import CIMultiDict, CIMultiDictProxy
from scrapy.settings import BaseSettings
from yarl import URL

from sitevec.crawler.config.settings import user_agent
from sitevec.crawler.download.bodies import Want, read_body
from sitevec.crawler.download.credentials import Credentials
from sitevec.crawler.download.errors import Refused, explain
from sitevec.crawler.download.resolver import PinnedResolver, approved
from sitevec.crawler.web.addresses import AddressGuard, Network, common_network, network_of
from sitevec.crawler.web.inflate import ACCEPT_ENCODING
from sitevec.features.base.limits import MAX_PAGE_BYTES
from sitevec.features.base.urls import host_of, without_port

_CONNECT_SECONDS = 15
_MAX_HEADER_BYTES = 2**16


@dataclass(frozen=True, slots=True)
class Reply:
    status: int
    reason: str
    headers: CIMultiDictProxy[str]
    body: bytes | None  # None if it was dropped unread
    network: Network


class Client:
    def __init__(
        self, settings: BaseSettings, guard: AddressGuard, credentials: Credentials
    ) -> None:
        self._guard = guard
        self._credentials = credentials
        self._limit = settings.getint("DOWNLOAD_MAXSIZE") or MAX_PAGE_BYTES
        self._timeout = settings.getfloat("DOWNLOAD_TIMEOUT")
        self._verifies = settings.getbool("DOWNLOAD_VERIFY_CERTIFICATES")
        self.headers = CIMultiDict(
            {"User-Agent": user_agent(settings), "Accept-Encoding": ACCEPT_ENCODING}
        )
        defaults = settings.getdict("DEFAULT_REQUEST_HEADERS").items()
        self.headers.update({name: str(value) for name, value in defaults if value is not None})
        self._cookies = settings.getbool("COOKIES_ENABLED")

    @cached_property
    def _resolver(self) -> PinnedResolver:
        return PinnedResolver()

    @cached_property
    def _session(self) -> aiohttp.ClientSession:
        """Made on first use, because it needs the running event loop."""
        session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(resolver=self._resolver, use_dns_cache=False, limit=0),
            cookie_jar=aiohttp.CookieJar(unsafe=True)
            if self._cookies
            else aiohttp.DummyCookieJar(),
            timeout=aiohttp.ClientTimeout(sock_connect=_CONNECT_SECONDS),
            auto_decompress=False,
            max_line_size=_MAX_HEADER_BYTES,
            max_field_size=_MAX_HEADER_BYTES,
        )
        # aiohttp would repeat a request at once when a connection drops, whatever the host's delay.
        session._retry_connection = False
        return session

    async def get(
        self,
        url: str,
        source: Network,
        want: Want,
        headers: Mapping[str, str] | None = None,
        proxy: str | None = None,
    ) -> Reply:
        """Fetch a URL that a page from the `source` network named. Raises `FetchError`."""
        proxy = proxy or self._credentials.proxy(url)
        sent = self.headers.copy()
        sent.update(headers or {})
        sent.update(self._credentials.headers(url))
        try:
            async with asyncio.timeout(self._timeout):
                network = await self._approve(host_of(url), source, proxied=bool(proxy))
                async with self._session.get(
                    URL(url, encoded=True),
                    headers=sent,
                    allow_redirects=False,
                    proxy=proxy,
                    ssl=self._verifies,
                ) as reply:
                    body = await read_body(reply, want, self._limit)
                    return Reply(reply.status, reply.reason or "", reply.headers, body, network)
        except (aiohttp.ClientError, OSError, ValueError) as error:
            raise explain(error) from None

    async def _approve(self, host: str, source: Network, proxied: bool) -> Network:
        name = without_port(host)
        addresses = [name]
        if network_of(name) is None:
            try:
                resolved = await self._resolver.look_up(name)
            except socket.gaierror:
                # Behind a proxy, outside names may be known to the proxy alone.
                if not proxied:
                    raise
                resolved = []
            approved.set((name, resolved))
            addresses = [address["host"] for address in resolved]
        if not self._guard.allows(host, addresses, source):
            raise Refused("private address, refused by the address guard")
        return common_network(addresses)

    async def close(self) -> None:
        await self._session.close()
