"""A DNS resolver for Twisted that answers with the very addresses that the guard has approved.

Otherwise a name could pass the guard with one address, and then be connected to at another.
"""

from collections import OrderedDict
from typing import Any, Self

from twisted.internet.address import IPv4Address, IPv6Address
from twisted.internet.interfaces import IHostnameResolver
from zope.interface import implementer

_MAX_PINS = 100_000
_pins: OrderedDict[str, list[str]] = OrderedDict()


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
