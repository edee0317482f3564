"""Crawl a site through its good and bad days, and say what came of each."""

import json
import re
import shutil
import subprocess
import time
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import scipy.sparse

from benchmarks.commands import SITEVEC, crawl, measure
from benchmarks.living.articles import EDITS, Article
from benchmarks.living.site import Site


@dataclass(frozen=True)
class Run:
    status: int | None  # None if it ran out of time
    seconds: float
    requests: list[tuple[int, str]]

    def __str__(self) -> str:
        end = "killed unfinished" if self.status is None else f"exit status {self.status}"
        return f"{end}, {self.seconds:.0f} s, {len(self.requests):,} requests"


def _crawl(site: Site, store: Path, patience: float) -> Run:
    """Crawl with default settings, until it ends or asks for nothing for `patience` seconds."""
    headers = json.dumps({"127.0.0.1": site.headers()})
    words = ["-s", f"SITEVEC_HEADERS={headers}"] if site.headers() else []
    before, started, status = len(site.apache.requests()), time.time(), None
    with store.with_name("crawl.log").open("a") as log:
        process = subprocess.Popen(
            crawl(store, [f"{site.origin}/"], *words), stdout=log, stderr=log
        )
    try:
        # A crawler that obeys WordPress's Retry-After sits still for ten minutes at a time.
        while (status := process.poll()) is None:
            if time.time() - max(started, (site.work / "access").stat().st_mtime) > patience:
                break
            time.sleep(0.1)
    finally:
        process.kill()
        process.wait()
    return Run(status, time.time() - started, site.apache.requests()[before:])


def _export(store: Path) -> dict[str, list[tuple[int, float]]]:
    """Each URL's row of the matrix, by term id, since later runs may append empty columns."""
    out = store.with_name("export")
    shutil.rmtree(out, ignore_errors=True)
    done = subprocess.run([*SITEVEC, "export", out, "--store", store], capture_output=True)
    if done.returncode:
        print(f"  no export: {done.stderr.decode().strip()}")
        return {}
    rows, columns = (
        [json.loads(line) for line in (out / name).read_text("utf-8").splitlines()]
        for name in ("rows.jsonl", "columns.jsonl")
    )
    matrix = scipy.sparse.load_npz(out / "matrix.npz").tolil()
    return {
        row["url"]: [(columns[k]["id"], value) for k, value in zip(places, values, strict=True)]
        for row, places, values in zip(rows, matrix.rows, matrix.data, strict=True)
    }


def _changes(store: Path) -> dict[str, str]:
    lines = measure([*SITEVEC, "changes", "--json", "--store", store]).output.splitlines()
    rows = [json.loads(line) for line in lines if line.startswith("{")]
    return {row["url"]: row["change"] for row in rows if row["change"] != "site"}


def _tally(things: Iterable[str]) -> str:
    return ", ".join(f"{n} {thing}" for thing, n in Counter(things).most_common()) or "none"


def _listed(site: Site, changes: dict[str, str]) -> str:
    return _tally(f"{change} {site.pattern(url)}" for url, change in changes.items())


def _first_crawl(site: Site, store: Path, patience: float, details: bool) -> None:
    run, stored, articles = _crawl(site, store, patience), _export(store), site.article_urls()
    forms = ", ".join(
        f"{sum(bool(re.search(pattern, url)) for url in stored)} {name}"
        for name, pattern in site.forms.items()
    )
    print(f"First crawl: {run}")
    print(
        f"  {len(articles & set(stored))} of {len(articles)} articles, {len(stored)} pages in all"
    )
    print(f"  {forms} pages; {len(run.requests) / max(len(stored), 1):.2f} requests a page stored")
    if not details:
        return
    print(f"  other pages: {_tally(map(site.pattern, set(stored) - articles))}")
    wasted: dict[tuple[str, int], list[str]] = {}
    unseen = set(stored)
    for status, path in run.requests:
        url = site.origin + path
        if url in unseen:
            unseen.remove(url)
        else:
            wasted.setdefault((site.pattern(url), status), []).append(url)
    print("  requests that stored nothing, and the answer to one of each kind:")
    for (pattern, status), urls in sorted(wasted.items(), key=lambda item: -len(item[1])):
        print(f"  {len(urls):6} {status} {pattern}  ->  {site.answer(urls[0])}")


def _edits(site: Site, store: Path, patience: float, post: Article) -> None:
    step = len(site.articles) // len(EDITS)
    edits = {site.edit(number * step, kind): kind for number, kind in enumerate(EDITS)}
    real = dict.fromkeys(edits, "changed") | {site.add(post): "added"}
    print(f"After {len(edits)} edits and a new post: {_crawl(site, store, patience)}")
    changes, articles = _changes(store), site.article_urls()
    missed = [edits.get(url, "post") for url in real if changes.get(url) != real[url]]
    print(
        f"  {len(real) - len(missed)} of {len(real)} real changes found; missed: {_tally(missed)}"
    )
    print(f"  false alarms: {len(articles & set(changes) - set(real))} unedited articles")
    # Lists of articles do change with a new post, so these are not counted as false.
    others = {url: change for url, change in changes.items() if url not in articles}
    print(f"  other pages listed: {_listed(site, others)}")


def _bad_day(site: Site, day: str, store: Path, patience: float) -> None:
    before = _export(store)
    site.switch(day, True)
    run, after = _crawl(site, store, patience), _export(store)
    print(f"{day}: {run} ({_tally(f'x {status}' for status, _ in run.requests)})")
    for url in (f"{site.origin}/robots.txt", f"{site.origin}/", site.url(site.articles[0])):
        print(f"  {site.pattern(url)}  ->  {site.answer(url, redirects=3)}")
    site.switch(day, False)
    differences = [
        "lost" if url not in after else "new" if url not in before else "altered"
        for url in before.keys() | after.keys()
        if before.get(url) != after.get(url)
    ]
    verdict = f"DIFFERS, rows: {_tally(differences)}" if differences else "is what it was"
    print(f"  the export of {len(before)} rows {verdict}")
    print(f"  the next good day: {_crawl(site, store, patience)}")
    print(f"  changes listed: {_listed(site, _changes(store))}")


def trial(
    site: Site, post: Article, days: list[str], folder: Path, patience: float, details: bool
) -> None:
    store = folder / "good" / "sitevec.db"
    store.parent.mkdir(parents=True)
    _first_crawl(site, store, patience, details)
    run = _crawl(site, store, patience)
    spared = sum(status == 304 for status, _ in run.requests) / max(len(run.requests), 1)
    print(f"Unchanged: {run}, {spared:.0%} of them 304")
    print(f"  changes listed: {_listed(site, _changes(store))}")
    _edits(site, store, patience, post)
    for day in days:
        # Each on a copy, so that the harm of one day does not hide that of the next.
        _bad_day(site, day, shutil.copytree(store.parent, folder / day) / store.name, patience)
