"""A large store written without a crawl.

Each page has about 400 terms: words drawn from a Zipf distribution, its host's menu, style sheet
and footer, and links to pages of its host. One page in a hundred is a near-copy. Each host's
links lead to 201 URLs, and those for which there is no page have failed.
"""

import subprocess
import sys
from collections import Counter
from pathlib import Path

import numpy as np

from sitevec.crawler.frontier.leases import Candidate
from sitevec.crawler.frontier.tables import url_table
from sitevec.features.base.urls import host_of, url_key
from sitevec.features.extraction.recipe import Recipe
from sitevec.features.store import causes
from sitevec.features.store.compression import compress
from sitevec.features.store.database import Database
from sitevec.features.store.pages import PageRecord, PageWriter
from sitevec.features.store.postings import update_index
from sitevec.features.store.runs import RunState, adopt_recipe, end_run, new_run
from sitevec.features.store.urls import Result, Tally, add_tallies
from sitevec.features.upgrades.opening import open_database

HOSTS = 1000
TARGETS = 201
LETTERS = str.maketrans("0123456789", "aeioubdgkm")


def generate(path: Path, pages: int) -> None:
    random = np.random.default_rng(0)
    with open_database(path, create=True) as db:
        with db.writing():
            adopt_recipe(db, Recipe())
            run = new_run(db, "site")
        writer = PageWriter(db, run)
        for start in range(0, pages, 1000):
            records = [_page(n, random) for n in range(start, min(start + 1000, pages))]
            for original, copy in zip(records[::100], records[1::100], strict=False):
                copy.groups["body"] = original.groups["body"]
            with db.writing():
                writer.save(records)
        with db.writing():
            _fill_frontier(db, run, pages)
            end_run(db, run, RunState.FINISHED)
        update_index(db)


def _fill_frontier(db: Database, run: int, pages: int) -> None:
    page, gone = (Result.PAGE, causes.NONE), (Result.FAILED, causes.GONE.about(404))
    urls = [url_of(number) for number in range(max(pages, HOSTS * TARGETS))]
    url_table.insert(db, (Candidate(url_key(url), url, host_of(url), 1, rank=0) for url in urls))
    url_table.finish(db, [(*(gone, page)[n < pages], None, n + 1) for n in range(len(urls))])
    add_tallies(db, run, [Tally(*gone, len(urls) - pages, urls[-1])])


def site_of(host: int) -> str:
    return f"http://127.1.{host // 250}.{host % 250 + 1}"


def url_of(number: int) -> str:
    return f"{site_of(number % HOSTS)}/articles/{number // HOSTS}.html"


def _words(random: np.random.Generator, size: int) -> Counter[str]:
    ranks = random.zipf(1.22, size) % 10**9
    return Counter(" ".join(map(str, ranks.tolist())).translate(LETTERS).split())


def _page(number: int, random: np.random.Generator) -> PageRecord:
    host = number % HOSTS
    site, url = site_of(host), url_of(number)
    targets = [*range(20), *random.integers(TARGETS, size=20).tolist()]
    links = [f"{site}/articles/{target}.html" for target in targets]
    title = _words(random, 6)
    groups = {
        "hyperlink": Counter(links),
        "image": {f"{site}/logo.png": 1, f"{site}/images/{number}.jpg": 1},
        "resource": {f"{site}/style.css": 1},
        "title": title,
        "body": _words(random, 800),
        "url": {"articles": 1, "html": 1},
        "boilerplate": _words(np.random.default_rng(host), 80),
    }
    text = " ".join(groups["body"].elements())
    menu = "".join(f'<li><a href="{link}">{link[-8:]}</a>' for link in links)
    html = f"<html lang=en><title>{' '.join(title)}</title><ul>{menu}</ul><p>{text}</p>"
    return PageRecord(
        key=url_key(url),
        url=url,
        title=" ".join(title),
        language="en",
        groups=groups,
        content_hash=number,
        kept_length=len(text),
        stripped_length=500,
        digest=number,
        content_type="text/html",
        html=compress(html.encode()),
        text=compress(text.encode()),
        links=compress("\n".join(links).encode()),
        fetched_at=0.0,
        etag=None,
        modified=None,
    )


def ensure_store(folder: Path, pages: int, generator: str = __name__) -> Path:
    """The generated store in `folder`, made on first use by the module `generator`."""
    path = folder / f"generated-{pages}.db"
    if not path.exists():
        folder.mkdir(parents=True, exist_ok=True)
        draft = path.with_suffix(".draft")
        draft.unlink(missing_ok=True)
        # In a process of its own: a child's peak memory starts from that of its parent.
        subprocess.run([sys.executable, "-m", generator, draft, str(pages)], check=True)
        draft.rename(path)
    return path


if __name__ == "__main__":
    generate(Path(sys.argv[1]), int(sys.argv[2]))
