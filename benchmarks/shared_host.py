"""How well `sites` and `scope=site` tell the owners on a shared host apart.

Usage: python -m benchmarks.shared_host PACKAGES WORK [--part P] [--schemes A,B] [--crawls N]

PACKAGES has a folder for each Debian package, as `dpkg -x` unpacks it, each under its own licence.
The stores are written into WORK without a crawl, and used again. `scope=site` is replayed from
every home page without a network; --crawls also runs N real crawls of each scheme on loopback.
"""

import argparse
import pickle
import tempfile
from collections import Counter
from collections.abc import Hashable, Iterable
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from statistics import mean
from threading import Thread

from sklearn.cluster import KMeans

from benchmarks.boundary import crawl, f1
from benchmarks.shared_web import PARTS, SCHEMES, Owner, build, read_packages
from sitevec.crawler.focus.site import SiteStrategy
from sitevec.crawler.frontier.plan import FetchedPage
from sitevec.features import open_store
from sitevec.features.base.urls import url_key
from sitevec.features.changes.recording import page_record
from sitevec.features.extraction import Extraction, parse_page
from sitevec.features.extraction.recipe import Recipe
from sitevec.features.groups.links import find_links, followable
from sitevec.features.sites.finding import find_sites
from sitevec.features.sites.sketches import hash_terms
from sitevec.features.store.pages import Download, PageWriter
from sitevec.features.store.runs import RunState, adopt_recipe, end_run, new_run
from sitevec.features.store.snapshot import read_snapshot
from sitevec.features.upgrades.opening import open_database

Labels = dict[str, Hashable]  # by URL
Observed = dict[str, tuple]  # by URL: what the strategy takes from a page, and the page's links


def ensure_store(store: Path, web: dict[str, str]) -> Observed:
    cache = store.with_suffix(".pickle")
    if not cache.exists():
        store.unlink(missing_ok=True)
        observed, records = {}, []
        for url, html in web.items():
            page = parse_page(html.encode(), url, "text/html")
            extraction = Extraction(page, Recipe())
            features, links = extraction.run(), followable(page, find_links(page))
            download = Download(url, html.encode(), "text/html", 0)
            records.append(page_record(download, extraction, features, links, keep_html=False))
            observed[url] = hash_terms(features), links
        with open_database(store, create=True) as db, db.writing():
            adopt_recipe(db, Recipe())
            run = new_run(db, "site")
            PageWriter(db, run).save(records)
            end_run(db, run, RunState.FINISHED)
        cache.write_bytes(pickle.dumps(observed))
    return pickle.loads(cache.read_bytes())


def by_sites(store: Path) -> Labels:
    with open_database(store) as db, read_snapshot(db) as snapshot:
        sites = enumerate(find_sites(snapshot))
        return {snapshot.pages[each.row].url: n for n, site in sites for each in site.members}


def by_first_segment(urls: Iterable[str]) -> Labels:
    """The host and the first folder of the path."""
    return {url: tuple(url.partition("?")[0].split("/")[:-1][2:4]) for url in urls}


def by_k_means(store: Path, sites: int) -> Labels:
    with open_store(store) as opened:
        matrix = opened.matrix(weighting="balanced", min_df=2)
    labels = KMeans(sites, n_init=1, random_state=0).fit_predict(matrix.X)
    return {row["url"]: label for row, label in zip(matrix.rows, labels.tolist(), strict=True)}


def score(labels: Labels, sites: list[list[str]]) -> tuple[float, float]:
    """The mean F1 for home pages, and the mean share of a page's site-mates that have its owner."""
    sizes, scores, shares = Counter(labels.values()), [], []
    for urls in sites:
        own = Counter(labels[url] for url in urls)
        scores.append(2 * own[labels[urls[0]]] / (len(urls) + sizes[labels[urls[0]]]))
        shares += [(own[at] - 1) / (sizes[at] - 1) for at in map(labels.get, urls) if sizes[at] > 1]
    return mean(scores), mean(shares)


def replay(strategy: SiteStrategy, seed: str, observed: Observed) -> tuple[set[str], int]:
    """The pages that a breadth-first crawl keeps, and how many it downloads."""
    strategy.reset()
    queue, seen, kept = [seed], {seed}, set()
    while queue:
        urls, queue = queue[: strategy.batch_size], queue[strategy.batch_size :]
        links = [{link: url_key(link) for link in observed[url][1]} for url in urls]
        pages = [
            FetchedPage(url_key(url), url, 0, url == seed, observed[url][0], found)
            for url, found in zip(urls, links, strict=True)
        ]
        for page, verdict in zip(pages, strategy.score_pages(pages), strict=True):
            if not verdict.outside:
                kept.add(page.url)
                queue += [link for link in page.links if link in observed and link not in seen]
                seen.update(queue)
    return kept, len(seen)


def crawl_scores(owners: list[Owner], crawls: list[tuple[set[str], int]]) -> list[float]:
    """The mean F1, and the downloads for each page kept: over all crawls, and in the mean crawl."""
    return [
        mean(f1(kept, set(owner.pages)) for owner, (kept, _) in zip(owners, crawls, strict=True)),
        sum(downloads for _, downloads in crawls) / sum(len(kept) for kept, _ in crawls),
        mean(downloads / len(kept) for kept, downloads in crawls),
    ]


def real_crawls(packages: dict[str, dict[str, str]], scheme: str, count: int) -> list[float]:
    web: dict[str, str] = {}
    served = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            html = web.get(f"http://{self.headers['Host']}{self.path}")
            served.extend([self.path] * (html is not None))
            self.send_response(404 if html is None else 200)
            self.send_header("Content-Type", "text/html; charset=utf-8")
            self.end_headers()
            self.wfile.write((html or "").encode())

        def log_message(self, *_: object) -> None:
            pass

    servers = [ThreadingHTTPServer((f"127.0.0.{n}", 0), Handler) for n in (1, 2)]
    for server in servers:
        Thread(target=server.serve_forever, daemon=True).start()
    hosts = ["{}:{}".format(*server.server_address) for server in servers]
    owners, crawls = build(packages, scheme, *hosts), []
    web.update(page for owner in owners for page in owner.pages.items())
    with tempfile.TemporaryDirectory() as work:
        for owner in owners[:count]:
            served.clear()
            kept = crawl(Path(work, f"{owner.name}.db"), next(iter(owner.pages)), "site", hosts)
            crawls.append((kept, len(served)))
    for server in servers:
        server.shutdown()
    return crawl_scores(owners[:count], crawls)


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("packages", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--part", choices=PARTS, default="held-out")
    parser.add_argument("--schemes", default=",".join(SCHEMES))
    parser.add_argument("--crawls", type=int, default=0)
    options = parser.parse_args()
    options.work.mkdir(parents=True, exist_ok=True)
    packages = read_packages(options.packages, options.part)
    for scheme in options.schemes.split(","):
        owners, store = build(packages, scheme), options.work / f"{options.part}-{scheme}.db"
        web = {url: html for owner in owners for url, html in owner.pages.items()}
        observed, sites = ensure_store(store, web), [list(owner.pages) for owner in owners]
        print(f"{scheme}: {len(owners) - 1} owners and a portal, {len(web):,} pages")
        for method, labels in [
            ("sites", by_sites(store)),
            ("first path segment", by_first_segment(web)),
            ("k-means", by_k_means(store, len(sites))),
        ]:
            print("  {}: F1 {:.3f}, site-mates {:.3f}".format(method, *score(labels, sites)))
        line = "  scope=site, {}: F1 {:.3f}, downloads a page {:.2f} (mean crawl {:.2f})"
        with open_database(options.work / "replay.db", create=True) as db, db.writing():
            crawls = [replay(SiteStrategy(db), urls[0], observed) for urls in sites]
        print(line.format("replayed", *crawl_scores(owners, crawls)), flush=True)
        # Loopback has no subdomains.
        if options.crawls and scheme != "subdomain":
            print(line.format("crawled", *real_crawls(packages, scheme, options.crawls)))


if __name__ == "__main__":
    main()
