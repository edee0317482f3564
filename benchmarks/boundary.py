"""How well `boundary` and `scope=site` find sites in a mixed web, by real crawls.

Usage: python -m benchmarks.boundary SITE_DIR... [--groups] [--whole] [--living] [--scale FOLDER]

The sites are manuals as Debian ships them, each under its own licence. --groups adds the table
of feature groups, --whole crawls each site unmixed, --living does so for MediaWiki and WordPress,
and --scale times a generated store.
"""

import argparse
import json
import re
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from statistics import mean

from benchmarks import mixed_web
from benchmarks.commands import cost_of
from benchmarks.generated_store import ensure_store
from benchmarks.living.articles import write
from benchmarks.living.daemons import require
from benchmarks.living.mediawiki import MediaWiki
from benchmarks.living.wordpress import WordPress
from benchmarks.servers import Served, nginx
from sitevec.features.base.urls import host_of
from sitevec.features.groups import BUILT_IN_GROUPS, DEFAULT_GROUPS
from sitevec.features.sites.finding import find_sites, site_of
from sitevec.features.store.snapshot import read_snapshot
from sitevec.features.upgrades.opening import open_database

COMBINATIONS = [
    *([group] for group in BUILT_IN_GROUPS),
    ["image", "resource", "script"],
    ["title", "body"],
    ["title", "resource"],
    ["hyperlink", "resource"],
    [group for group in BUILT_IN_GROUPS if group != "hyperlink"],
    DEFAULT_GROUPS,
    BUILT_IN_GROUPS,
]


def sitevec(*words: object) -> str:
    command = [sys.executable, "-m", "sitevec.crawler", *map(str, words)]
    finished = subprocess.run(command, capture_output=True, text=True)
    if finished.returncode:
        sys.exit(finished.stderr)
    return finished.stdout


def crawl(store: Path, seeds: object, scope: str, hosts: Sequence[str]) -> set[str]:
    """The pages that an export would hold. No host is asked but those in `hosts`."""
    allow = f"^http://({'|'.join(map(re.escape, hosts))})/"
    arguments = [f"seeds={seeds}", f"store={store}", f"scope={scope}", f"allow={allow}"]
    sitevec("crawl", "site", *(word for argument in arguments for word in ("-a", argument)))
    with open_database(store) as db, read_snapshot(db) as snapshot:
        return {page.url for page in snapshot.pages}


def f1(found: set[str], wanted: set[str]) -> float:
    return 2 * len(found & wanted) / (len(found) + len(wanted))


def downloads(served: Served) -> int:
    return sum(status == 200 for _, status, _ in served.requests())


def score_sites(work: Path, served: Served, sites: dict[str, list[str]]) -> None:
    print("| Site | Pages | `boundary` F1 | `scope=site` F1 | Downloads for each page kept |")
    print("|---|---|---|---|---|")
    rows = []
    for number, (name, pages) in enumerate(sites.items()):
        lines = sitevec("boundary", pages[0], "--store", work / "all.db", "--json").splitlines()
        bounded = {json.loads(line)["url"] for line in lines}
        before = downloads(served)
        kept = crawl(work / f"{number}.db", pages[0], "site", [host_of(pages[0])])
        cost = (downloads(served) - before) / len(kept)
        rows.append((f1(bounded, set(pages)), f1(kept, set(pages)), cost))
        print(f"| {name} | {len(pages)} |", *(f"{x:.3f} |" for x in rows[-1]), flush=True)
    print("| mean | |", *(f"{mean(column):.3f} |" for column in zip(*rows, strict=True)))


def score_groups(store: Path, sites: dict[str, list[str]]) -> None:
    print("\n| Groups | Mean F1 | Sites found |\n|---|---|---|")
    with open_database(store) as db, read_snapshot(db) as snapshot:
        for groups in COMBINATIONS:
            found, scores = find_sites(snapshot, groups), []
            for pages in sites.values():
                members = site_of(found, snapshot.row_of(pages[0])).members
                scores.append(f1({snapshot.pages[m.row].url for m in members}, set(pages)))
            print(f"| {','.join(groups)} | {mean(scores):.3f} | {len(found)} |", flush=True)


def _score_one(work: Path, name: str, seed: str) -> None:
    store, hosts = work / f"{name}.db", [host_of(seed)]
    pages = crawl(store, seed, "host", hosts)
    kept = crawl(work / f"{name}-kept.db", seed, "site", hosts)
    sites = len(sitevec("sites", "--store", store, "--json").splitlines())
    print(f"| {name} | {len(pages)} | {len(kept)} | {sites} |", flush=True)


def score_whole(work: Path, roots: Sequence[Path]) -> None:
    print("\n| Site | Pages | Kept by `scope=site` | Sites found |\n|---|---|---|---|")
    for number, root in enumerate(roots):
        with nginx(root) as served:
            _score_one(work, f"manual {number + 1}", f"{served.urls[0]}index.html")


def score_living(work: Path, articles: int = 60) -> None:
    print("\n| Site | Pages | Kept by `scope=site` | Sites found |\n|---|---|---|---|")
    for application in (MediaWiki, WordPress):
        require(application.packages)
        with application.running(write(articles, None)) as site:
            _score_one(work, application.__name__, f"{site.origin}/")


def score_mix(work: Path, roots: list[Path], *, groups: bool) -> None:
    mixed_web.main(work / "web", roots)
    truth = json.loads((work / "web/truth.json").read_text())
    with nginx(work / "web") as served:
        origin = served.urls[0].rstrip("/")
        # The home page comes first.
        sites = {site["site"]: [origin + page for page in site["pages"]] for site in truth}
        # Some pages are named only by a <link>, so the store is seeded with all of them.
        (work / "seeds").write_text("\n".join(url for urls in sites.values() for url in urls))
        crawl(work / "all.db", work / "seeds", "host", [host_of(origin)])
        score_sites(work, served, sites)
    if groups:
        score_groups(work / "all.db", sites)


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("sites", type=Path, nargs="*")
    parser.add_argument("--groups", action="store_true")
    parser.add_argument("--whole", action="store_true")
    parser.add_argument("--living", action="store_true")
    parser.add_argument("--scale", type=Path)
    options = parser.parse_args()
    if options.scale:
        print("100,000 pages:", cost_of("sites", "--store", ensure_store(options.scale, 100_000)))
    with tempfile.TemporaryDirectory() as work:
        if len(options.sites) > 1:
            score_mix(Path(work), options.sites, groups=options.groups)
        if options.whole:
            score_whole(Path(work), options.sites)
        if options.living:
            score_living(Path(work))


if __name__ == "__main__":
    main()
