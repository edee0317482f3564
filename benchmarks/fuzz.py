"""Feeds damaged input to the readers. Only sitevec's own errors may come out, and quickly.

    python -m benchmarks.fuzz [--rounds N] [--seed N] [DATA]

Saved pages under DATA join the built-in samples. A failing input is written to the temporary
folder that the report names.
"""

import argparse
import gzip
import random
import sys
import tempfile
import time
import traceback
from collections.abc import Callable
from itertools import islice
from pathlib import Path

from benchmarks.saved import saved_pages
from sitevec.crawler.web.robots import RobotsRules
from sitevec.crawler.web.seeds import read_seeds
from sitevec.crawler.web.sitemaps import read_sitemap
from sitevec.features import extract
from sitevec.features.base.errors import SitevecError
from sitevec.features.page.encoding import is_html

URL = "https://example.org/a/b"
SLOW_SECONDS = 2
PAGE = """<!doctype html><html lang=de><meta charset=utf-8><base href="/x/"><title>Café 東京</title>
<link rel="stylesheet icon" href=a.css><style>@import url("b.css");</style>
<script src=c.js></script>
<script type="application/ld+json">{"@type": "Article", "articleBody": "Some <b>words</b>"}</script>
<nav class=menu><a href="#top">Top</a><a href="mailto:a%40b.org,c@d.org?x">Mail</a></nav>
<main><h1>Café</h1><p>Der Hund ist nicht im Haus, <a href="//bücher.de:80/?a=1">weil</a> er spielt.
<picture><source srcset="a.png 1x, b,c.png 2x"><img data-src=d.png></picture>
<table><tr><td>วันนี้<td><svg><title>i</title></svg></table><select><option>x</select></main>"""
SEEDS = [
    "# mine\nhttps://me:pw@a.org/x,y\nbücher.de, [::1]:80\n",
    'Title;;\nname;url;note\nA;a.org;"two\nlines"\nB;"https://b.com/;x";\n',
]
SITEMAPS = [
    "<urlset><url><loc>https://a.org/?a&amp;b</loc><lastmod>2024-01-02</lastmod></url></urlset>",
    '<feed xmlns="urn:a" xml:base="/b/"><entry><link href="1"/><!-- c --></entry></feed>',
    "<rss><item><link><![CDATA[/1]]></link><pubDate>2 Jan 2024 01:00 +0100</pubDate></item></rss>",
]
ROBOTS = ["User-agent: *\nDisallow: /*a$\nAllow: /é%2A\nCrawl-delay: 1.5\nSitemap: http://a.org/s"]
SPLINTERS = [
    *(bytes([byte]) for byte in b"\0\xff\xc3\x1b\r\n\t \"'<>,;|#%&@:/\\[]{}=*$"),
    *b"<!-- --> <![CDATA[ &#0; &#xD800; %00 %ff http:// xn-- :99999 \xef\xbb\xbf \xff\xfe".split(),
    *b"<frameset> <template> <svg> <math> <table> </body> <plaintext> <select> <a> <b>".split(),
    *(text.encode() for text in ("\u0301", "\u202e", "\u2028", "İ", "ﷺ", "\uffff", "９", "²")),
]


def damage(data: bytes, rng: random.Random) -> bytes:
    for _ in range(rng.randint(1, 8)):
        start = rng.randint(0, len(data))
        end = start + rng.choice((0, 0, 1, 5, 40))
        splinter = rng.choice(SPLINTERS)
        middle = rng.choice(
            (b"", splinter, splinter, splinter * 3000, data[start:end] * 500, rng.randbytes(3))
        )
        data = data[:start] + middle + data[end:]
    return data


def read_page(data: bytes, _: Path) -> None:
    is_html(data, "")
    for html in (data, data.decode(errors="surrogateescape")):
        page = extract(html, URL)
        for text in (page.title, *(term for terms in page.groups.values() for term in terms)):
            assert b"\0" not in text.encode(), "a database could not store this"


def read_seeds_file(data: bytes, scratch: Path) -> None:
    scratch.write_bytes(data)
    assert read_seeds(str(scratch))


def read_typed_seeds(data: bytes, _: Path) -> None:
    assert read_seeds(data.decode(errors="surrogateescape"))


def read_sitemaps(data: bytes, _: Path) -> None:
    assert read_sitemap(data, URL) == read_sitemap(gzip.compress(data, 1), URL)


def read_robots(data: bytes, _: Path) -> None:
    rules = RobotsRules(data, "sitevec")
    rules.allows(URL)
    assert 0 <= rules.crawl_delay < float("inf")


def fault(read: Callable[[bytes, Path], None], data: bytes, scratch: Path) -> str | None:
    start = time.process_time()
    try:
        read(data, scratch)
    except SitevecError as error:
        if not str(error).isprintable() or len(str(error)) > 400:
            return "the message is not one short line"
    except Exception as error:
        where = traceback.extract_tb(error.__traceback__)[-1]
        return f"{type(error).__name__} at {Path(where.filename).name}:{where.lineno}"
    return "slow" if time.process_time() - start > SLOW_SECONDS else None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path, nargs="?")
    parser.add_argument("--rounds", type=int, default=2000)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    rng, folder = random.Random(arguments.seed), Path(tempfile.mkdtemp(prefix="sitevec-fuzz-"))
    saved = [body for _, body in islice(saved_pages(arguments.data), 20)] if arguments.data else []
    readers = {
        read_page: [PAGE.encode()] * 60 + saved,
        read_seeds_file: [text.encode() for text in SEEDS],
        read_typed_seeds: [b"https://me:pw@a.org/x,y,b.com localhost:80 'c.net'"],
        read_sitemaps: [text.encode() for text in SITEMAPS],
        read_robots: [text.encode() for text in ROBOTS],
    }
    failed = False
    for read, samples in readers.items():
        faults = set()
        for turn in range(arguments.rounds):
            data = damage(rng.choice(samples), rng)
            if (found := fault(read, data, folder / "scratch")) and found not in faults:
                faults.add(found)
                (kept := folder / f"{read.__name__}-{turn}").write_bytes(data)
                print(f"{found}: {kept}")
        print(f"{read.__name__}: {arguments.rounds} inputs, {len(faults)} kinds of fault")
        failed = failed or bool(faults)
    sys.exit(failed)


if __name__ == "__main__":
    main()
