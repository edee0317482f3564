"""A loopback proxy that delays PostgreSQL's traffic, and sees for how long its locks are held."""

import re
import socket
import threading
import time
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress

_EXCLUSIVE_LOCK = re.compile(rb"pg_advisory_xact_lock\(\d+, (\d+)\)")
_TRANSACTION_OVER = b"Z\0\0\0\x05I"

Span = tuple[float, float]


class DelayProxy:
    """`spans` has, by lock, the times from asking for it until the transaction's end is reported.

    They are taken on the server's side of the delay, and so are a little longer than the truth.
    """

    def __init__(self, port: int, round_trip: float) -> None:
        self.spans: defaultdict[int, list[Span]] = defaultdict(list)
        self._target, self._delay = ("127.0.0.1", port), round_trip / 2
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.port = self._listener.getsockname()[1]
        threading.Thread(target=self._accept, daemon=True).start()

    def _accept(self) -> None:
        while True:
            self._connect(self._listener.accept()[0], socket.create_connection(self._target))

    def _connect(self, client: socket.socket, server: socket.socket) -> None:
        asked_at: dict[int, float] = {}

        def to_server(data: bytes) -> None:
            locks = _EXCLUSIVE_LOCK.findall(data)
            time.sleep(self._delay)
            for lock in locks:
                asked_at.setdefault(int(lock), time.perf_counter())

        def to_client(data: bytes) -> None:
            while asked_at and data.endswith(_TRANSACTION_OVER):
                lock, since = asked_at.popitem()
                self.spans[lock].append((since, time.perf_counter()))
            time.sleep(self._delay)

        for way in ((client, server, to_server), (server, client, to_client)):
            threading.Thread(target=_forward, args=way, daemon=True).start()


def _forward(source: socket.socket, sink: socket.socket, hold: Callable[[bytes], None]) -> None:
    sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    buffer = memoryview(bytearray(2**22))
    with suppress(OSError):
        while data := bytes(buffer[: source.recv_into(buffer)]):
            hold(data)
            sink.sendall(data)
        sink.shutdown(socket.SHUT_WR)


def covered(spans: list[Span]) -> float:
    """The seconds that lie in any of the spans. One that waits for another adds nothing."""
    seconds, reached = 0.0, 0.0
    for start, end in sorted(spans):
        seconds += max(0.0, end - max(start, reached))
        reached = max(reached, end)
    return seconds
