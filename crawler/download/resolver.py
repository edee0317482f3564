"""DNS behind the address guard. Connections go only to addresses that the guard has seen."""

import socket
import time
from contextvars import ContextVar

from aiohttp.abc import AbstractResolver, ResolveResult
from aiohttp.resolver import ThreadedResolver

_CACHE_SECONDS = 300
_CACHED_NAMES = 10_000

# The name that the current task is about to connect to, and the addresses that were approved.
approved: ContextVar[tuple[str, list[ResolveResult]]] = ContextVar("approved")


class PinnedResolver(AbstractResolver):
    """A name cannot pass the guard with one address, and then be connected to at another."""

    def __init__(self) -> None:
        self._system = ThreadedResolver()
        self._cache: dict[str, tuple[list[ResolveResult], float]] = {}

    async def look_up(self, name: str) -> list[ResolveResult]:
        addresses, expires = self._cache.get(name, ([], 0))
        if time.monotonic() >= expires:
            addresses = await self._system.resolve(name, 0, socket.AF_UNSPEC)
            if len(self._cache) >= _CACHED_NAMES:
                self._cache.clear()
            self._cache[name] = addresses, time.monotonic() + _CACHE_SECONDS
        return addresses

    async def resolve(
        self, host: str, port: int = 0, family: socket.AddressFamily = socket.AF_INET
    ) -> list[ResolveResult]:
        name, addresses = approved.get(("", []))
        if name.rstrip(".") != host.rstrip("."):
            # The user's proxy, or localhost, which the guard judges by its name.
            addresses = await self.look_up(host)
        return [{**address, "port": port} for address in addresses]

    async def close(self) -> None:
        await self._system.close()
