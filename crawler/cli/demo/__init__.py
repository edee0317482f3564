"""A small example web, and a tour of the commands on it."""

import json
import os
import shlex
import subprocess
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from importlib import resources
from pathlib import Path
from typing import Any

from jinja2 import Template

from sitevec.crawler.output.terminal import program
from sitevec.crawler.run.workers import SITEVEC
from sitevec.features.base.errors import InputError, SitevecError
from sitevec.features.base.urls import fingerprint

_ROBOTS = "User-agent: *\nDisallow: /sky/members/\n"
_ODD_LINKS = {
    "birds": [("/bakery/", "Lunch nearby"), ("/birds/spoonbill", "Spoonbill")],
    "bakery": [("/sky/", "While the dough rises"), ("/bakery/focaccia?print=1", "Print")],
    "sky": [("/birds/", "By day"), ("/sky/members/", "Members")],
}

_MARKER = ".sitevec-demo"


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


def give_tour(folder: Path) -> None:
    _prepare(folder)
    web = build_web()
    with serving(web) as origin:
        print(f"Serving an example web at {origin}, and working in {folder}/", flush=True)
        crawl = ("crawl", "site", "-a", f"seeds={origin}/birds/")
        _run(folder, *crawl)
        edit_web(web)
        print("\nNow one page is edited, and another is taken down.", flush=True)
        _run(folder, *crawl)
    _run(folder, "changes")
    _run(folder, "export", "out")
    _run(folder, "report", "report.html")
    print(f"\nThe feature matrix is in {folder}/out. Open {folder}/report.html in a browser.")


def _prepare(folder: Path) -> None:
    """Each tour starts from an empty store, but only an earlier tour's store is ever deleted."""
    store = folder / "sitevec.db"
    if store.exists() and not (folder / _MARKER).exists():
        raise InputError(f"{folder} holds a store that is not the demo's: name another folder")
    folder.mkdir(parents=True, exist_ok=True)
    (folder / _MARKER).touch()
    for file in folder.glob("sitevec.db*"):
        file.unlink()


def _run(folder: Path, *words: str) -> None:
    print(f"\n$ {program()} {shlex.join(words)}", flush=True)
    own = {"SITEVEC_STORE": "sitevec.db", "SCRAPY_SETTINGS_MODULE": "sitevec.settings"}
    if subprocess.run([*SITEVEC, *words], cwd=folder, env=os.environ | own, check=False).returncode:
        raise SitevecError(f"the demo stopped, because `{words[0]}` failed")
