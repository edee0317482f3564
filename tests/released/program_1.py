"""A user's program, written against release 1. It is never changed.

    python program_1.py STEP...    (in an empty folder, or in one that `start` filled)

It prints what each step found, as JSON. The site is served through a proxy, so that its URLs are
the same in every run. Noise is judged by density, which no later model changes.
"""

import csv
import json
import os
import pickle
import subprocess
import sys
import threading
import warnings
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import scipy.sparse

from sitevec.features import PageVectorizer, SitevecError, extract, open_store

ORIGIN = "http://127.0.0.1:9"
ANIMALS = {
    "otter": "Otters fish in the cold rivers of the north, and sleep in holts under old roots.",
    "heron": "Herons stand in the shallows of rivers for hours, and fish with one quick stab.",
    "dipper": "Dippers walk on the beds of fast rivers, and turn the stones over for larvae.",
    "vole": "Water voles graze the banks of slow rivers, and leave neat piles of cut reeds.",
}
SETTINGS = """
from sitevec.settings import *

SITEVEC_NOISE = "density"
SITEVEC_GROUPS = {"heading": {"css": "h1"}}
CONCURRENT_REQUESTS = 1
ITEM_PIPELINES = {**ITEM_PIPELINES, "mine.Censor": 1}
DOWNLOADER_MIDDLEWARES = {"mine.Stamp": 543}
"""
COMPONENTS = """
from scrapy.exceptions import DropItem

class Censor:
    def process_item(self, item):
        if item.title == "Secret":
            raise DropItem("not for the store")
        return item

class Stamp:
    def process_request(self, request):
        request.headers["X-Stamp"] = "mine"
"""
VOLATILE = {"fetched_at", "started_at", "finished_at", "version", "store", "next"}


def page(title, text, head=""):
    menu = "".join(f'<li><a href="/{name}">{name}</a>' for name in ANIMALS)
    return (
        f'<!doctype html><html lang="en"><title>{title}</title>{head}<script src="/app.js"></script>'
        f'<ul>{menu}</ul><h1>{title}</h1><p>{text} {text}</p><img src="/{title}.png">'
    )


SITE = {f"/{name}": page(name.title(), text) for name, text in ANIMALS.items()}
ODD = ("/gone", "/old", "/private", "/hidden", "/secret", "/copy", "/notes")
SITE |= {
    "/": page("Rivers", "Who lives by the water.") + "".join(f'<a href="{to}"></a>' for to in ODD),
    "/robots.txt": "User-agent: *\nDisallow: /private",
    "/hidden": page("Hidden", "Not for robots.", '<meta name="robots" content="noindex">'),
    "/secret": page("Secret", "Not for the store."),
    "/copy": SITE["/vole"],
    "/notes": "%PDF-1.7",
}
REQUESTS = []


class Proxy(BaseHTTPRequestHandler):
    def do_GET(self):
        path = self.path.removeprefix(ORIGIN)
        body = SITE.get(path, "").encode()
        etag = f'"{len(body)}"'
        status = 304 if self.headers["If-None-Match"] == etag else 200 if body else 404
        status = 301 if path == "/old" else status
        REQUESTS.append([path, status, self.headers["User-Agent"], self.headers["X-Stamp"]])
        self.send_response(status)
        for name, value in {"Content-Type": "text/html", "ETag": etag, "Location": "/vole"}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body if status == 200 else b"")

    def log_message(self, *arguments):
        pass


def sitevec(*words):
    environment = {**os.environ, "SCRAPY_SETTINGS_MODULE": "mysettings", "PYTHONPATH": "."}
    environment.pop("SITEVEC_STORE", None)
    command = [Path(sys.executable).with_name("sitevec"), *words]
    return subprocess.run(command, env=environment, stdout=subprocess.PIPE, check=True).stdout


def lines(text):
    return [json.loads(line) for line in text.splitlines()]


def crawl(*words):
    REQUESTS.clear()
    with ThreadingHTTPServer(("127.0.0.1", 0), Proxy) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        proxy = f"SITEVEC_PROXY=127.0.0.1:{server.server_port}"
        sitevec("crawl", "site", "-a", f"seeds={ORIGIN}/", "-s", proxy, *words)
        server.shutdown()
    return list(REQUESTS)


def dense(matrix):
    return matrix.toarray().astype(float).round(5).tolist()


def export(folder):
    files = {name: lines(Path(folder, f"{name}.jsonl").read_text()) for name in ("rows", "columns")}
    manifest = json.loads(Path(folder, "manifest.json").read_text())
    matrix = dense(scipy.sparse.load_npz(f"{folder}/matrix.npz"))
    return {**files, "manifest": manifest, "matrix": matrix}


def start():
    Path("mysettings.py").write_text(SETTINGS)
    Path("mine.py").write_text(COMPONENTS)
    requests = crawl("-o", "pages.jsonl", "-o", "pages.csv")
    sitevec("export", "out", "--weighting", "tfidf", "--groups", "title,body,heading")
    sitevec("schedule", "add", "daily", "--cron", "0 3 * * *", "-a", f"seeds={ORIGIN}/")
    Path("vectorizer.pickle").write_bytes(pickle.dumps(PageVectorizer("out").fit()))
    with Path("pages.csv").open() as file:
        feeds = {"jsonl": lines(Path("pages.jsonl").read_text()), "csv": list(csv.DictReader(file))}
    return {"requests": requests, "feeds": feeds, "export": export("out")}


def read():
    otter, new = f"{ORIGIN}/otter", [(page("Mink", "Mink fish in cold rivers."), f"{ORIGIN}/mink")]
    commands = [["status"], ["schedule", "list"], ["duplicates"], ["similar", otter]]
    found = {words[0]: lines(sitevec(*words, "--json")) for words in commands}
    found["explain"] = lines(sitevec("explain", f"{ORIGIN}/old", "--json"))[0]["groups"]
    with open_store("sitevec.db") as store:
        matrix = store.matrix(weighting="balanced")
    found["matrix"] = {"X": dense(matrix.X), "rows": matrix.rows, "columns": matrix.columns}
    found["extract"] = vars(extract(*new[0], "density"))
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        vectorizers = PageVectorizer("out"), pickle.loads(Path("vectorizer.pickle").read_bytes())
        found["vectorizers"] = [dense(each.transform(new)) for each in vectorizers]
    try:
        open_store("nowhere.db").matrix()
    except SitevecError:
        found["missing store"] = "refused"
    return found


def recrawl():
    SITE["/heron"] = page("Heron", "Herons nest together in tall trees, far from any river bank.")
    del SITE["/dipper"]
    requests = crawl()
    sitevec("export", "later", "--like", "out")
    return {
        "requests": requests,
        "changes": lines(sitevec("changes", "--json")),
        "export": export("later"),
    }


def steady(value):
    """Without times, paths and the extractor's version."""
    if isinstance(value, dict):
        return {key: steady(each) for key, each in value.items() if key not in VOLATILE}
    return [steady(each) for each in value] if isinstance(value, list) else value


if __name__ == "__main__":
    steps = {"start": start, "read": read, "recrawl": recrawl}
    print(json.dumps({name: steady(steps[name]()) for name in sys.argv[1:]}))
