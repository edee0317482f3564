"""Both errors of the rules for traps, on generated traps and on real series that look like them.

    python -m benchmarks.traps

All are crawled at once from loopback, each as a host of its own. A trap counts as endless if it
reaches the cap; a real series is lost if any of its pages has no row.
"""

import calendar
import random
import subprocess
import sys
import threading
from collections import Counter
from collections.abc import Callable
from contextlib import ExitStack
from datetime import date, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from tempfile import TemporaryDirectory
from typing import NamedTuple
from urllib.parse import parse_qsl, urlencode

from babel.dates import format_date

from sitevec.features import open_store

CAP = 800
FIRST = date(2024, 6, 1)
NOINDEX = '<meta name="robots" content="noindex">'


class Series(NamedTuple):
    start: str
    answer: Callable[[str], str]  # a path's HTML; it raises for a path that is not there
    pages: int = 0  # how many are real, if it is no trap


def page(title: str, main: str, *links: str, lang: str = "en", head: str = "") -> str:
    anchors = "".join(f'<a href="{link}">more</a> ' for link in links)
    return (
        f'<html lang="{lang}"><meta charset="utf-8"><title>{title}</title>{head}<main><h1>{title}'
        f"</h1><p>This is published by the town for its people and guests.</p>{main}</main>"
        f"<nav>{anchors}</nav><footer>Visitor {random.randrange(10**6)}</footer>"
    )


def days(
    main: Callable[[date], str], pages: int = 0, lang: str = "en", form: str = "full", step: int = 1
) -> Series:
    def answer(path: str) -> str:
        day = date.fromisoformat(path.removeprefix("/day/"))
        onward = [f"/day/{day - timedelta(step)}"] * ((FIRST - day).days + 1 != pages)
        return page(format_date(day, form, lang), main(day), *onward, lang=lang)

    return Series(f"/day/{FIRST}", answer, pages)


def months(main: Callable[[date], str], pages: int = 0, lang: str = "en") -> Series:
    def answer(path: str) -> str:
        back = int(path.removeprefix("/diary?month="))
        year, month = divmod(FIRST.year * 12 - back, 12)
        day, onward = date(year, month + 1, 1), [f"?month={back + 1}"] * (back + 1 != pages)
        return page(format_date(day, "LLLL y", lang), main(day), *onward, lang=lang)

    return Series("/diary?month=0", answer, pages)


def numbered(main: Callable[[int], str], pages: int = 0, title: str = "Page {}") -> Series:
    def answer(path: str) -> str:
        n = int(path.removeprefix("/list?n="))
        return page(title.format(n), main(n), *[f"?n={n + 1}"] * (n != pages))

    return Series("/list?n=1", answer, pages)


def table(*rows: list[object]) -> str:
    cells = ("".join(f"<td>{cell}" for cell in row) for row in rows)
    return f"<table><tr>{'<tr>'.join(cells)}</table>"


def grid(day: date, weeks: bool = False) -> str:
    rows = calendar.Calendar().monthdatescalendar(day.year, day.month)
    return table(*([*[row[0].isocalendar().week] * weeks, *(d.day for d in row)] for row in rows))


def week(day: date) -> str:
    return table([format_date(day + timedelta(n), "EEE d MMM", "en") for n in range(7)])


def figure(key: object, below: int) -> int:
    return random.Random(str(key)).randrange(below)


def name(n: int) -> str:
    return "".join("bcdfghjklm"[int(digit)] + "a" for digit in str(n))


def stock(url: str, listing: str) -> Series:
    """A list whose first 150 items are sold and noindex."""

    def answer(path: str) -> str:
        if path == listing:
            return page("Cars", "", *map(url.format, range(300)))
        n = [*map(url.format, range(300))].index(path)
        return page(f"Car {name(n)}", f"<p>A fine {name(n)}.</p>", head=NOINDEX * (n < 150))

    return Series(listing, answer, 151)


def wiki(path: str) -> str:
    """40 articles, each with four tools, of which the history lists 20 revisions."""
    if path == "/wiki/Main":
        return page("Main", "", *(f"/wiki/{name(n)}" for n in range(39)))
    title = path.removeprefix("/wiki/").removeprefix("/index.php?title=").partition("&")[0]
    script = f"/index.php?title={title}&"
    if path.startswith("/wiki/") and ":" not in path:
        tools = (f"{script}action={action}" for action in ("edit", "history", "info"))
        return page(title, f"<p>All about {title}.</p>", *tools, f"/wiki/Special:Links/{title}")
    if not path.startswith(("/wiki/", "/index.php")):
        raise ValueError(path)
    revisions = (f"{script}oldid={n}" for n in range(20) if "history" in path)
    return page("Tool", "", *revisions, head=NOINDEX)


def filters(path: str) -> str:
    """Three filters with eight values each, which leave the page as it is."""
    if not path.startswith("/shop"):
        raise ValueError(path)
    chosen = dict(parse_qsl(path.partition("?")[2] or "colour=0&make=0&size=0"))
    links = (f"/shop?{urlencode(chosen | {key: n})}" for key in chosen for n in range(8))
    return page("Shop", "", *links, head=NOINDEX * ("?" in path))


def sessions(path: str) -> str:
    title = {"/a": "First", "/b": "Second"}[path[:2]]
    return page(title, "", *(f"/{to}?visit={random.getrandbits(64):x}" for to in "ab"))


def nothing(_: object) -> str:
    return "<p>Nothing is planned. 0 events, in 3 rooms.</p>"


def stamped(_: object) -> str:
    return f"<p>Made in 0.{figure(random.random(), 999):03} seconds</p><p>{datetime.now()}</p>"


LANGUAGES = "en", "de", "fi", "ru", "ja", "ar", "th", "es"
TRAPS = {
    **{f"empty days, {lang}": days(nothing, lang=lang) for lang in LANGUAGES},
    **{f"month grids, {lang}": months(grid, lang=lang) for lang in LANGUAGES},
    "days in digits": days(nothing, lang="de", form="short"),
    "days with a month's grid": days(grid),
    "days with a timer": days(stamped),
    "weeks": days(week, step=7),
    "grids with week numbers": months(lambda day: grid(day, weeks=True)),
    "empty pages": numbered(lambda n: f"<p>Items {n * 10 - 9}-{n * 10}: none found.</p>"),
    "session ids": Series("/a", sessions),
    "a wiki's tools": Series("/wiki/Main", wiki),
    "noindex filters": Series("/shop", filters),
}
REAL = {
    "daily rates": days(lambda d: table(["Yen", figure(d, 10**5) / 1000]), 120),
    "daily rates, ja": days(lambda d: table(["円", figure(d, 10**5) / 1000]), 120, "ja"),
    "one small figure": days(lambda d: f"<p>The high was {figure(d, 25)} degrees.</p>", 200),
    "rain with a dry spell": days(
        lambda d: f"<p>Rain: {figure(d, 20) * (d.month not in (2, 3))} mm</p>", 200
    ),
    "lottery draws": days(lambda d: table([figure((d, n), 49) for n in range(6)]), 120),
    "winning times": days(lambda d: f"<p>Won in 1:{figure(d, 50) + 10}:{d.day:02}</p>", 120),
    "daily pictures": days(lambda d: f'<img src="/strips/{d}.png">', 120),
    "daily documents": days(lambda d: f'<a href="http://files.invalid/{d}.pdf">Report</a>', 120),
    "daily links": days(lambda d: f'<a href="http://{name(d.toordinal())}.invalid/">Pick</a>', 120),
    "monthly tables": months(lambda d: table(*([n, figure((d, n), 30)] for n in range(1, 29))), 90),
    "pages of figures": numbered(lambda n: table(["Level", figure(n, 10**6)]), 560),
    "a gallery with one title": numbered(
        lambda n: f'<img src="/{figure(n, 2**64):x}.jpg">', 60, "Photo"
    ),
    "sold cars in a folder": stock("/cars/{}", "/cars/"),
    "sold cars in a query": stock("/cars?id={}", "/cars"),
}


def serve(series: Series, hits: Counter[Series]) -> ThreadingHTTPServer:
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            try:
                status, body = 200, series.answer(self.path).encode()
                hits[series] += 1
            except (ValueError, KeyError):
                status, body = 404, b""
            self.send_response(status)
            self.send_header("Content-Type", "text/html")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_: object) -> None:
            pass

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return server


def measure(sites: dict[str, Series]) -> dict[str, tuple[int, int]]:
    """The requests and the rows of each."""
    hits = Counter[Series]()
    with ExitStack() as stack, TemporaryDirectory() as folder:
        servers = {label: stack.enter_context(serve(each, hits)) for label, each in sites.items()}
        hosts = {label: f"127.0.0.1:{server.server_port}" for label, server in servers.items()}
        for server in servers.values():
            stack.callback(server.shutdown)
        seeds = " ".join(f"http://{hosts[label]}{each.start}" for label, each in sites.items())
        arguments = f"seeds={seeds}", "scope=host", r"allow=^http://127\.", f"store={folder}/s.db"
        words = [f"-a{each}" for each in (*arguments, f"max_pages_per_host={CAP}")]
        crawl = [sys.executable, "-m", "sitevec.crawler", "crawl", "site", "--nolog", *words]
        subprocess.run(crawl, check=True)
        with open_store(f"{folder}/s.db") as store:
            rows = Counter(row["url"].split("/")[2] for row in store.matrix().rows)
    return {label: (hits[each], rows[hosts[label]]) for label, each in sites.items()}


def main() -> None:
    found = measure(TRAPS | REAL)
    for label in TRAPS:
        print(f"trap  {label:<28}{found[label][0]:>5} requests")
    for label, series in REAL.items():
        print(f"real  {label:<28}{found[label][1]:>5} of {series.pages} pages")
    print(f"{sum(found[label][0] < CAP for label in TRAPS)} of {len(TRAPS)} traps ended")
    stored, real = sum(found[label][1] for label in REAL), sum(s.pages for s in REAL.values())
    print(f"{stored} of {real} real pages were stored")


if __name__ == "__main__":
    main()
