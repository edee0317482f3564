"""Applying the address guard to each request, and to the address that answered it.

Otherwise a name could pass the guard with one address, and then be connected to at another.
"""

import asyncio
import socket
import time
from collections import OrderedDict
from typing import Any, Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response
from twisted.internet.address import IPv4Address, IPv6Address
from twisted.internet.interfaces import IHostnameResolver
from zope.interface import implementer

from sitevec.crawler.download.base import AbortableComponent
from sitevec.crawler.download.errors import Refused
from sitevec.crawler.web.addresses import (
    AddressGuard,
    Network,
    common_network,
    network_of,
    server_of,
)
from sitevec.crawler.web.errors import FetchError
from sitevec.features.base.urls import absolute, host_of, without_port
from sitevec.features.store import causes

_MAX_PINS = 100_000
_pins: OrderedDict[str, list[str]] = OrderedDict()

_DNS_SECONDS = 300


def pin(name: str, addresses: list[str]) -> None:
    _pins[name.rstrip(".")] = addresses
    _pins.move_to_end(name.rstrip("."))
    if len(_pins) > _MAX_PINS:
        _pins.popitem(last=False)


@implementer(IHostnameResolver)
class PinnedResolver:
    def __init__(self, reactor: Any) -> None:
        self._reactor = reactor
        self._system = reactor.nameResolver

    @classmethod
    def from_crawler(cls, crawler: Any, reactor: Any) -> Self:
        return cls(reactor)

    def install_on_reactor(self) -> None:
        self._reactor.installNameResolver(self)

    def resolveHostName(
        self, resolutionReceiver: Any, hostName: str, portNumber: int = 0, *args: Any, **kwargs: Any
    ) -> Any:
        if not (addresses := _pins.get(hostName.rstrip("."))):
            # The user's proxy, or a request of `shell` or of another spider.
            arguments = resolutionReceiver, hostName, portNumber, *args
            return self._system.resolveHostName(*arguments, **kwargs)
        resolutionReceiver.resolutionBegan(self)
        for address in addresses:
            kind = IPv6Address if ":" in address else IPv4Address
            resolutionReceiver.addressResolved(kind("TCP", address, portNumber))
        resolutionReceiver.resolutionComplete()
        return self


class AddressGuardMiddleware(AbortableComponent):
    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        seed_hosts = frozenset(map(host_of, self.job.seeds))
        self._guard = AddressGuard(seed_hosts, self.settings.getbool("SITEVEC_ALLOW_PRIVATE"))
        self._dns: dict[str, list[str]] = {}
        self._dns_expires = 0.0

    async def process_request(self, request: Request) -> None:
        if (url := absolute(request.url)) is None:
            raise Refused(causes.NETWORK.about("not an http(s) URL"))
        host, source = host_of(url), Network(request.meta.get("network", Network.PUBLIC))
        name = without_port(host)
        addresses = [name] if network_of(name) is not None else await self._look_up(name, request)
        if not self._guard.allows(host, addresses, source):
            raise Refused(causes.PRIVATE_ADDRESS)
        if addresses and addresses != [name]:
            pin(name, addresses)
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
        lookup = asyncio.get_running_loop().getaddrinfo(name, None, type=socket.SOCK_STREAM)
        try:
            async with asyncio.timeout(request.meta.get("download_timeout")):
                found = [str(address[0]) for *_, address in await self.unless_aborted(lookup)]
        except socket.gaierror:
            # Behind a proxy, outside names may be known to the proxy alone.
            if request.meta.get("proxy"):
                return []
            raise
        return self._dns.setdefault(name, found)
