"""A generated web on loopback with the real web's timing, behind one asyncio server.

Latencies are spread evenly on a log scale from 50 ms to 2 s, and a tenth of the hosts hang, drip or
reset. One page in eight is on birds, and half of a page's links stay on its subject.
"""

import asyncio
import random
import socket
import struct
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from functools import partial

from benchmarks.servers import free_port

TOPIC = "bird feather nest"
_SUBJECTS = [
    "bird feather nest wing beak migration egg flock",
    "train railway track station engine wagon signal tunnel",
    "bread flour oven yeast dough butter sugar crust",
    "boat sail mast harbour keel anchor rope tide",
    "bank loan interest coin price market debt tax",
    "violin melody chord rhythm choir concert opera tune",
    "planet orbit comet star galaxy telescope moon eclipse",
    "football goal referee league stadium coach penalty match",
]
_COMMON = "people year often large small place early known several long world time good new"
_PAGES = 100_000  # on each host
_FAULTS = "hang", "drip", "reset"


@dataclass(frozen=True)
class Host:
    address: str
    latency: float
    fault: str | None


class TimedWeb:
    def __init__(self, size: int, stretch: float = 1) -> None:
        latencies = [stretch * 0.05 * 40 ** (n / (size - 1)) for n in range(size)]
        random.Random(0).shuffle(latencies)
        self.port = free_port()
        self.hosts = [
            Host(f"127.1.{n // 250}.{n % 250 + 1}", latency, None if n % 10 else _FAULTS[n % 3])
            for n, latency in enumerate(latencies)
        ]
        self.seeds = [f"http://{host.address}:{self.port}/" for host in self.hosts]
        self.served: list[tuple[float, bool]] = []  # when each page went out, and if it is relevant

    def ceiling(self, delay: float) -> float:
        """The most pages a second that the sound hosts give to a polite crawler."""
        return sum(1 / (delay + host.latency) for host in self.hosts if not host.fault)

    def page(self, host: Host, number: int | None) -> str:
        """`number` is None for the home page."""
        chance, subjects = random.Random(f"{host.address}/{number}"), len(_SUBJECTS)
        own = chance.randrange(subjects) if number is None else subject_of(number)

        def prose(subject: int, length: int) -> str:
            words = 2 * _SUBJECTS[subject].split() + _COMMON.split()
            return " of the ".join(chance.choices(words, k=length))

        paragraphs = []
        for place in range(8):
            subject = own if place % 2 and number is not None else chance.randrange(subjects)
            origin = chance.choice(self.seeds) if place > 5 else "/"
            target = chance.randrange(_PAGES // subjects) * subjects + subject
            # Two links in three say where they lead.
            anchor = prose(subject, 2) if chance.random() < 2 / 3 else "read more"
            paragraphs.append(f'<p>{prose(own, 8)} <a href="{origin}p{target}">{anchor}</a>.</p>')
        return (
            f'<!doctype html><html lang="en"><title>{prose(own, 2)}</title>'
            f'<nav class="menu"><a href="/">Home</a></nav><main>{"".join(paragraphs)}</main>'
        )

    @asynccontextmanager
    async def serving(self) -> AsyncIterator[None]:
        servers = [
            await asyncio.start_server(partial(self._converse, host), host.address, self.port)
            for host in self.hosts
        ]
        try:
            yield
        finally:
            for server in servers:
                server.close()

    async def _converse(
        self, host: Host, reader: asyncio.StreamReader, writer: asyncio.StreamWriter
    ) -> None:
        with suppress(OSError, asyncio.IncompleteReadError, asyncio.CancelledError):
            while True:
                path = (await reader.readuntil(b"\r\n\r\n")).split()[1].decode()
                await asyncio.sleep(host.latency)
                number = int(path[2:]) if path.startswith("/p") else None
                if number is None and path != "/":
                    writer.write(_head("404 Not Found", 0))
                elif host.fault:
                    await _misbehave(host.fault, reader, writer)
                    break
                else:
                    body = self.page(host, number).encode()
                    writer.write(_head("200 OK", len(body)) + body)
                    is_relevant = number is not None and subject_of(number) == 0
                    self.served.append((time.monotonic(), is_relevant))
        writer.close()


def subject_of(number: int) -> int:
    return number % len(_SUBJECTS)


def _head(status: str, length: int) -> bytes:
    lines = f"HTTP/1.1 {status}", "Content-Type: text/html", f"Content-Length: {length}", "", ""
    return "\r\n".join(lines).encode()


async def _misbehave(
    fault: str, reader: asyncio.StreamReader, writer: asyncio.StreamWriter
) -> None:
    if fault == "hang":
        await reader.read()
    elif fault == "drip":
        writer.write(_head("200 OK", 10_000) + b"<!doctype html>")
        while True:
            await asyncio.sleep(1)
            writer.write(b" ")
            await writer.drain()
    else:
        linger = struct.pack("ii", 1, 0)
        writer.get_extra_info("socket").setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, linger)
