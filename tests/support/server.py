"""A real HTTP server on loopback that answers from a dict, and remembers what it was asked."""

import hashlib
import math
import select
import socket
import threading
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import pairwise

from sitevec.features.base.urls import is_probe


@dataclass
class Reply:
    body: bytes | str = b""
    status: int = 200
    headers: dict = field(default_factory=dict)  # a value of None leaves a usual header out
    delay: float = 0


@dataclass
class Hit:
    path: str
    headers: Message
    at: float
    parallel: int  # requests under way when this one arrived, itself included
    method: str = "GET"
    body: bytes = b""
    status: int = 0


def page(title, *links, text=None, head=""):
    text = text or f"This page tells the story of {title}, at some length and in plain prose."
    anchors = "".join(f'<li><a href="{link}">more</a></li>' for link in links)
    return (
        f'<!doctype html><html lang="en"><head><title>{title}</title>{head}</head>'
        f"<body><main><h1>{title}</h1><p>{text}</p></main><nav><ul>{anchors}</ul></nav></body></html>"
    )


def redirect(location, status=301):
    return Reply(status=status, headers={"Location": location})


def word(number):
    """A different word for each number, since digits are not terms."""
    return "w" + "".join("bcdfghjklm"[int(digit)] for digit in str(number))


def tree(size, fanout=4, folder="/"):
    """`size` pages, each linking to its children and home."""
    paths = [folder, *(f"{folder}p{number}" for number in range(1, size))]
    return {
        path: page(word(n), folder, *paths[n * fanout + 1 : n * fanout + fanout + 1])
        for n, path in enumerate(paths)
    }


_CLOSED = []


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def closed_port():
    """One that refuses connections. It stays bound, so that no other test's server can take it."""
    _CLOSED.append(holder := socket.socket())
    holder.bind(("127.0.0.1", 0))
    return holder.getsockname()[1]


class Site(ThreadingHTTPServer):
    """`routes` maps a path to HTML, a Reply, or a function of the Hit that gives either.

    The route "*" stands for all of the site's other pages. "**" also answers a probe for a URL that
    cannot exist, as a site with soft 404s does. Pages get an ETag, and are revalidated by it.
    Every crawl tries /sitemap.xml. Unless that has a route, it gets a 404 and goes in `guesses`.
    """

    request_queue_size = 256

    def __init__(self, routes, address="127.0.0.1", delay=0, tls=None):
        super().__init__((address, 0), _Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.routes = dict(routes)
        self.delay = delay
        self._stalls_from = math.inf
        self.tunnels = {}  # as a proxy: the port for https on each name under .test
        self.hits = []
        self.guesses = []
        self.host = f"{address}:{self.server_port}"
        self.origin = f"{'https' if tls else 'http'}://{self.host}"
        self.under_way = 0
        self.lock = threading.Lock()
        self.closing = threading.Event()
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

    def url(self, path="/"):
        return self.origin + path

    def paths(self, status=None):
        """What was asked for, in order, apart from robots.txt and probes."""
        hits = (hit for hit in self.hits if status in (None, hit.status))
        return [hit.path for hit in hits if hit.path != "/robots.txt" and not is_probe(hit.path)]

    def probes(self):
        return [hit.path for hit in self.hits if is_probe(hit.path)]

    def gaps(self):
        times = [hit.at for hit in self.hits]
        return [later - earlier for earlier, later in pairwise(times)]

    @contextmanager
    def stalling(self, after):
        """Answers so many more requests and no others, so that a crawl cannot end before a kill."""
        self._stalls_from = len(self.hits) + after
        yield
        self._stalls_from = math.inf

    def wait_for_turn(self, number):
        while number > self._stalls_from and not self.closing.wait(0.02):
            pass

    def close(self):
        self.closing.set()
        self.shutdown()
        self.server_close()

    def handle_error(self, request, client_address):
        """Crawls are killed and replies dropped on purpose."""

    def is_guess(self, hit):
        return hit.path.endswith("/sitemap.xml") and hit.path not in self.routes

    def answer(self, hit):
        fallback = self.routes.get("**" if is_probe(hit.path) else "*", self.routes.get("**"))
        route = None if self.is_guess(hit) else self.routes.get(hit.path, fallback)
        reply = route(hit) if callable(route) else route
        if reply is None:
            return Reply("not found", 404)
        if isinstance(reply, Reply):
            return reply
        body = reply.encode() if isinstance(reply, str) else reply
        etag = f'"{hashlib.sha1(body).hexdigest()}"'
        if hit.headers["If-None-Match"] == etag:
            return Reply(status=304)
        return Reply(body, headers={"ETag": etag})


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        site = self.server
        with site.lock:
            site.under_way += 1
            path, sent = self.requestline.split()[1], self.headers["Content-Length"]
            hit = Hit(path, self.headers, time.monotonic(), site.under_way, self.command)
            hit.body = self.rfile.read(int(sent or 0))
            (site.guesses if site.is_guess(hit) else site.hits).append(hit)
            number = len(site.hits)
        try:
            site.wait_for_turn(number)
            reply = site.answer(hit)
            site.closing.wait(reply.delay or site.delay)
        finally:
            with site.lock:
                site.under_way -= 1
        body = reply.body.encode() if isinstance(reply.body, str) else reply.body
        hit.status = reply.status
        headers = {"Content-Type": "text/html", "Content-Length": len(body), **reply.headers}
        with suppress(OSError):
            self.send_response(reply.status)
            for name, value in headers.items():
                if value is not None:
                    self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(body)
        self.close_connection |= headers["Content-Length"] != len(body)

    do_POST = do_GET

    def do_CONNECT(self):
        """As a proxy, to loopback only."""
        self.server.hits.append(Hit(self.path, self.headers, time.monotonic(), 1, "CONNECT"))
        name, port = self.path.split(":")
        if name.endswith(".test") and not (port := self.server.tunnels.get(name)):
            self.send_error(502)
            return
        with socket.create_connection(("127.0.0.1", int(port))) as far:
            self.send_response(200)
            self.end_headers()
            other = {far: self.connection, self.connection: far}
            while data := (ready := select.select(other, [], [])[0][0]).recv(2**16):
                other[ready].sendall(data)
        self.close_connection = True

    def log_message(self, *arguments):
        pass
