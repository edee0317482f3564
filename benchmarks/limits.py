"""Shows that input past a limit is refused quickly, and that below it cost grows in proportion.

    python -m benchmarks.limits [DATA ...]

All of it runs with 1 GiB of address space. Each DATA folder is searched for saved pages, none of
which may be refused. Times are CPU time.
"""

import argparse
import gzip
import resource
import sys
import time
from collections.abc import Callable
from pathlib import Path

from selectolax.lexbor import LexborHTMLParser

from benchmarks.saved import saved_pages
from sitevec.crawler.web.sitemaps import read_sitemap
from sitevec.features import extract
from sitevec.features.base.errors import LimitError
from sitevec.features.page.encoding import decode
from sitevec.features.page.markup import check_markup
from sitevec.features.page.markup.estimate import is_clearly_within_limits

URL = "https://example.org/a/"
PROSE = "The quick brown fox jumps over the lazy dog, and then it sleeps. "


def numbered(template: str, count: int) -> str:
    return "".join(template.replace("§", str(n)) for n in range(count))


PAST_A_LIMIT: dict[str, Callable[[], str]] = {
    "17 MiB": lambda: "x" * 17 * 2**20,
    "4 million tags": lambda: "<br>" * 4_000_000,
    "20,000 nested divs": lambda: "<div>" * 20_000,
    "900,000 nested divs": lambda: "<div>" * 900_000,
    "deep and long": lambda: "<span>" * 9000 + "<p></p>" * 400_000,
    "misnested formatting": lambda: "<b><div></b>" * 100_000,
    "16,000 attributes": lambda: f"<a {numbered('a§=1 ', 16_000)}>",
    "a million attributes": lambda: f"<a {numbered('a§ ', 1_000_000)}>",
    "500 tags of 4,000 attributes": lambda: f"<br {numbered('a§ ', 4000)}>" * 500,
    "attributes merged into body": lambda: numbered("<body a§>", 100_000),
    "different tag names": lambda: numbered("<x§></x§>", 400_000),
    "reopened formatting": lambda: numbered("<p><b id=§>x", 4000),
    "a reopened 1 MB link": lambda: f"<p><a href={'x' * 2**20}>" + "<p>x" * 9000,
    "text joined across stray tags": lambda: "some words</body><!---->" * 100_000,
}
SITEMAPS_PAST_A_LIMIT: dict[str, Callable[[], bytes]] = {
    "a sitemap that inflates to 2 GiB": lambda: gzip.compress(bytes(2**26)) * 32,
    "a million sitemap entries": lambda: b"<urlset>" + b"<url><loc>/</loc></url>" * 1_000_000,
    "12 million tags in a feed": lambda: b"<feed>" + b"<a/>" * 12_000_000,
}
# With n = 1,000 each is about as large as a usual page.
SHAPES: dict[str, Callable[[int], str | bytes]] = {
    "paragraphs": lambda n: f"<p>{PROSE}</p>" * n,
    "one paragraph": lambda n: PROSE * n,
    "unclosed items": lambda n: "<ul>" + f"<li>{PROSE}" * n,
    "table": lambda n: "<table>" + "<tr><td>one</td><td>two</td></tr>" * n,
    "links": lambda n: numbered('<a href="/p/§">page</a> ', n),
    "images": lambda n: numbered('<img src="§.png" srcset="§a.png 1x, §b.png 2x">', n),
    "one srcset": lambda n: f'<img srcset="{numbered("§.png §w, ", n)}">',
    "one mailto": lambda n: f'<a href="mailto:{numbered("a§@example.org,", n)}">x</a>',
    "imports": lambda n: f"<style>{numbered('@import url(§.css); /* ', n)}</style>",
    "class names": lambda n: numbered('<div class="c§ post-§" id="i§">some text</div>', n),
    "options": lambda n: "<select>" + "<option selected>x" * n,
    "icons": lambda n: "<svg><title>icon</title></svg>" * n,
    "headings": lambda n: f"<title>{PROSE * (n // 10)}</title>" + f"<h1>{PROSE}</h1>" * n,
    "nested divs": lambda n: f"<div>{PROSE}" * (n // 5),
    "unclosed fonts": lambda n: f"<font>{PROSE}" * (n // 3),
    "line breaks": lambda n: f"{PROSE}<br><br>" * n,
    "comments": lambda n: f"<!-- {PROSE} -->" * n,
    "brackets": lambda n: "a < b && c > d; " * 4 * n,
    "one word": lambda n: "a" * 60 * n,
    "combining marks": lambda n: "a" + "\u0301\u0316" * 15 * n,
    "Chinese": lambda n: "".join(chr(0x4E00 + i * i % 2999) for i in range(20 * n)),
    "Thai": lambda n: "วันนี้อากาศดีมาก" * n,
    "undeclared windows-1251": lambda n: ("<p>Сегодня хорошая погода" * 2 * n).encode("cp1251"),
}


def cpu(function: Callable[..., object], *arguments: object) -> float:
    start = time.process_time()
    function(*arguments)
    return time.process_time() - start


def refusals() -> bool:
    all_refused = True
    for read, inputs in ((extract, PAST_A_LIMIT), (read_sitemap, SITEMAPS_PAST_A_LIMIT)):
        for name, make in inputs.items():
            data, start = make(), time.process_time()
            try:
                read(data, URL)
                outcome, all_refused = "NOT REFUSED", False
            except LimitError as error:
                outcome = str(error)
            print(f"{name:34} {time.process_time() - start:5.2f} s  {outcome}")
    return all_refused


def growth() -> None:
    for name, make in SHAPES.items():
        # New URLs each time, or the smaller page would be served from caches.
        usual, large = (
            min(cpu(extract, html, f"https://{n}-{turn}.example.org/") for turn in range(3))
            for n, html in ((n, make(n)) for n in (1000, 10_000))
        )
        print(f"{name:34} {usual * 1e3:6.1f} ms {large * 1e3:7.1f} ms {large / usual:5.1f} times")


def real_pages(folder: Path) -> None:
    """A LimitError here ends the benchmark."""
    pages = simulated = 0
    checking = parsing = 0.0
    for _, body in saved_pages(folder):
        html = decode(body).encode()
        checking += cpu(check_markup, html)
        parsing += cpu(LexborHTMLParser, html)
        pages += 1
        simulated += not is_clearly_within_limits(html)
    print(
        f"{folder.name}: {pages} pages, none refused, {simulated} simulated; "
        f"check {checking / pages * 1e3:.2f} ms, parse {parsing / pages * 1e3:.2f} ms a page"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path, nargs="*")
    folders = parser.parse_args().data
    extract(PROSE, URL)
    resource.setrlimit(resource.RLIMIT_AS, (2**30, 2**30))
    all_refused = refusals()
    growth()
    for folder in folders:
        real_pages(folder)
    sys.exit(not all_refused)


if __name__ == "__main__":
    main()
