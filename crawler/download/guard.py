"""Applying the address guard to each request, and to the address that answered it.

Otherwise a name could pass the guard with one address, and then be connected to at another.
"""

import asyncio
import socket
import time
from collections import OrderedDict
from concurrent.futures import ThreadPoolExecutor
from itertools import chain
from typing import Any, Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy.utils.reactor import is_reactor_installed
from twisted.internet.address import IPv4Address, IPv6Address
from twisted.internet.interfaces import IHostnameResolver
from zope.interface import implementer

from sitevec.crawler.download.base import AbortableComponent
from sitevec.crawler.download.errors import Refused
from sitevec.crawler.web.addresses import (
    AddressGuard,
    AddressKind,
    common_network,
    is_localhost,
    network_of,
    server_of,
)
from sitevec.crawler.web.errors import FetchError
from sitevec.features.base.urls import absolute, host_of, without_port
from sitevec.features.store import causes

_MAX_PINS = 100_000
_DNS_SECONDS = 300
_UNCHECKED = causes.Cause(
    causes.PRIVATE_ADDRESS.code, "name not found outside the proxy, refused by the address guard"
)


@implementer(IHostnameResolver)
class PinnedResolver:
    """The reactor's resolver. It gives the addresses that the guard has checked for a name."""

    def __init__(self, reactor: Any) -> None:
        self._reactor = reactor
        self._system = reactor.nameResolver
        self._pins: OrderedDict[str, list[str]] = OrderedDict()

    @classmethod
    def from_crawler(cls, crawler: Any, reactor: Any) -> Self:
        return cls(reactor)

    def install_on_reactor(self) -> None:
        self._reactor.installNameResolver(self)

    def pin(self, name: str, addresses: list[str]) -> None:
        self._pins[name.rstrip(".")] = addresses
        self._pins.move_to_end(name.rstrip("."))
        if len(self._pins) > _MAX_PINS:
            self._pins.popitem(last=False)

    def resolveHostName(
        self, resolutionReceiver: Any, hostName: str, portNumber: int = 0, *args: Any, **kwargs: Any
    ) -> Any:
        if not (addresses := self._pins.get(hostName.rstrip("."))):
            # The user's proxy, or a request of `shell` or of another spider.
            arguments = resolutionReceiver, hostName, portNumber, *args
            return self._system.resolveHostName(*arguments, **kwargs)
        resolutionReceiver.resolutionBegan(self)
        for address in addresses:
            kind = IPv6Address if ":" in address else IPv4Address
            resolutionReceiver.addressResolved(kind("TCP", address, portNumber))
        resolutionReceiver.resolutionComplete()
        return self


def _installed_resolver() -> PinnedResolver | None:
    if not is_reactor_installed():
        return None
    from twisted.internet import reactor

    resolver = getattr(reactor, "nameResolver", None)
    return resolver if isinstance(resolver, PinnedResolver) else None


class AddressGuardMiddleware(AbortableComponent):
    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        named = chain(self.job.seeds, *self.job.plan.arguments.labelled_urls)
        seed_hosts = frozenset(map(host_of, named))
        self._guard = AddressGuard(seed_hosts, self.settings.getbool("SITEVEC_ALLOW_PRIVATE"))
        self._dns: dict[str, list[str]] = {}
        self._dns_expires = 0.0
        # asyncio's own pool has a few threads, which as many dead domains would hold up.
        self._threads = ThreadPoolExecutor(self.settings.getint("REACTOR_THREADPOOL_MAXSIZE"))

    async def process_request(self, request: Request) -> None:
        if (url := absolute(request.url)) is None:
            raise Refused(causes.NETWORK.about("not an http(s) URL"))
        host, source = host_of(url), AddressKind(request.meta.get("network", AddressKind.PUBLIC))
        name = without_port(host)
        addresses = [name] if network_of(name) is not None else await self._look_up(name, request)
        if not self._guard.allows(host, addresses, source):
            raise Refused(causes.PRIVATE_ADDRESS)
        if not addresses and not self._guard.allows_unresolved(host):
            raise Refused(_UNCHECKED)
        # The system resolves localhost, for which `addresses` has only the name.
        if addresses and not is_localhost(name) and (resolver := _installed_resolver()):
            resolver.pin(name, addresses)
        request.meta["guard"] = host, source, common_network(addresses)
        request.meta["server"] = server_of(host, addresses)

    def process_response(self, request: Request, response: Response) -> Response:
        if "guard" not in request.meta:  # The HTTP cache or a middleware answered.
            request.meta["network"] = common_network([without_port(host_of(f"{request.url}/"))])
            return response
        host, source, request.meta["network"] = request.meta.pop("guard")
        # A handler with a resolver of its own may have connected to another address.
        answered = [] if request.meta.get("proxy") else filter(None, [response.ip_address])
        if not self._guard.allows(host, map(str, answered), source):
            raise FetchError(causes.PRIVATE_ADDRESS)
        return response

    async def _look_up(self, name: str, request: Request) -> list[str]:
        if time.monotonic() > self._dns_expires:
            self._dns, self._dns_expires = {}, time.monotonic() + _DNS_SECONDS
        if name in self._dns:
            return self._dns[name]
        query = name, None, socket.AF_UNSPEC, socket.SOCK_STREAM
        lookup = asyncio.wrap_future(self._threads.submit(socket.getaddrinfo, *query))
        try:
            async with asyncio.timeout(request.meta.get("download_timeout")):
                found = [str(address[0]) for *_, address in await self.unless_aborted(lookup)]
        except socket.gaierror:
            # Behind a proxy, outside names may be known to the proxy alone.
            if request.meta.get("proxy"):
                return []
            raise
        return self._dns.setdefault(name, found)
