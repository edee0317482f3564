"""Three small sites on one loopback host, with a copy, a dead link and a robots.txt."""

import json
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from importlib import resources
from typing import Any

from jinja2 import Template

from sitevec.features.base.urls import fingerprint

_ROBOTS = "User-agent: *\nDisallow: /sky/members/\n"
_ODD_LINKS = {
    "birds": [("/bakery/", "Lunch nearby"), ("/birds/spoonbill", "Spoonbill")],
    "bakery": [("/sky/", "While the dough rises"), ("/bakery/focaccia?print=1", "Print")],
    "sky": [("/birds/", "By day"), ("/sky/members/", "Members")],
}


def build_web() -> dict[str, str]:
    """The pages, by path."""
    files = resources.files(__package__)
    template = Template((files / "page.html.jinja").read_text("utf-8"), autoescape=True)
    web = {"/robots.txt": _ROBOTS}
    for key, site in json.loads((files / "web.json").read_text("utf-8")).items():
        links = [(f"/{key}/{title.lower().replace(' ', '-')}", title) for title in site["pages"]]
        render = partial(template.render, key=key, site=site)
        menu = links + _ODD_LINKS[key]
        web[f"/{key}/"] = render(title=site["name"], text=f"{site['motto']}.", links=menu)
        for place, (path, title) in enumerate(links):
            following = (links * 2)[place + 1 :][:3]
            web[path] = render(title=title, text=site["pages"][title], links=following)
    web["/bakery/focaccia?print=1"] = web["/bakery/focaccia"]
    return web


def edit_web(web: dict[str, str]) -> None:
    """What happens between two crawls: one page is edited, and one is taken down."""
    web["/birds/bittern"] = web["/birds/bittern"].replace("at dawn", "like a foghorn")
    del web["/sky/venus"]


@contextmanager
def serving(web: dict[str, str]) -> Iterator[str]:
    """Serve the pages on a free loopback port, and give the origin."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            body = web.get(self.path, "").encode()
            etag = f'"{fingerprint(body)}"'
            unchanged = self.headers["If-None-Match"] == etag
            self.send_response(404 if not body else 304 if unchanged else 200)
            self.send_header("Content-Type", "text/plain" if "robots" in self.path else "text/html")
            self.send_header("ETag", etag)
            self.end_headers()
            self.wfile.write(b"" if unchanged else body)

        def log_message(self, format: str, *arguments: Any) -> None:
            """The crawl tells what happened."""

    class Server(ThreadingHTTPServer):
        request_queue_size = 64

    with Server(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
