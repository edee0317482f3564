"""What the report shows of the pages: their sites, their places on the map, and the table.

The affinities come from the ranks of each page's nearest neighbours, not from a search for a
perplexity. Repulsion is exact, so the cost is quadratic: this is for a few thousand pages.

A large store is sampled. Pages are chosen by the hash of their URL, so each sample contains the
smaller ones, and a later report of the same store shows mostly the same pages.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from markupsafe import Markup
from numpy.typing import NDArray
from scipy.sparse import csr_array

from sitevec.features.base.batches import batched
from sitevec.features.base.urls import host_of
from sitevec.features.matrix.weighting import Weighting, weigh
from sitevec.features.report.legend import LabelIndex
from sitevec.features.report.script_data import clip, size_of, to_json
from sitevec.features.sites.finding import Site, find_sites
from sitevec.features.store.snapshot import BATCH_ROWS, Snapshot, StoredPage

Floats = NDArray[np.float32]

_NEIGHBOURS = 60
_STEPS, _EARLY_STEPS, _EXAGGERATION = 300, 80, 8

MAP_PAGES = 1500
SITE_PAGES = 7_500
RELEVANT_PAGES = 5_000  # the most relevant are in the table, whatever the sample
TABLE_BYTES = 6_500_000
NAMED_SITES = 1000
_HOST_SHARE = 0.9


def embed(X: csr_array) -> Floats:
    """An x and a y from 0 to 1 for each row. Rows with a high cosine lie close together."""
    count = X.shape[0]
    if count < 2:
        return np.full((count, 2), 0.5, np.float32)
    affinities = _affinities(X)
    points = np.random.default_rng(0).normal(0, 0.01, (count, 2)).astype(np.float32)
    velocity = np.zeros_like(points)
    for step in range(_STEPS):
        pull = _EXAGGERATION if step < _EARLY_STEPS else 1
        velocity = 0.8 * velocity - count / pull * _gradient(points, affinities * pull)
        points += velocity
    return _fit_to_frame(points)


def _affinities(X: csr_array) -> csr_array:
    count = X.shape[0]
    products = (X @ X.T).toarray()
    cosines = products / np.sqrt(products.diagonal().clip(min=1e-9))  # up to a constant per row
    np.fill_diagonal(cosines, -1)
    k = min(_NEIGHBOURS, count - 1)
    # Break ties between copies at random, or the first few would be everyone's neighbours.
    cosines += np.random.default_rng(0).uniform(0, 1e-6, cosines.shape)
    nearest = np.argsort(-cosines, axis=1)[:, :k]
    weights = np.exp(-np.arange(k) / min(_NEIGHBOURS / 3, count / 12))
    parts = np.tile(weights, count), nearest.ravel(), np.arange(count + 1) * k
    one_way = csr_array(parts, shape=(count, count), dtype=np.float32)
    return (one_way + one_way.T) / (2 * one_way.sum())


def _gradient(points: Floats, affinities: csr_array) -> Floats:
    """sum((p - q) * (point - other) / (1 + distance²)) over all other points."""
    ones = np.ones((len(points), 1), np.float32)
    squares = np.square(points).sum(axis=1, keepdims=True)
    kernel = np.hstack([-2 * points, squares + 1, ones]) @ np.hstack([points, ones, squares]).T
    np.reciprocal(kernel, out=kernel)
    np.fill_diagonal(kernel, 0)
    with_ones = np.hstack([points, ones])
    attraction = affinities.multiply(kernel) @ with_ones
    total = (kernel @ ones).sum()
    forces = attraction - np.square(kernel, out=kernel) @ with_ones / total
    gradient: Floats = forces[:, 2:] * points - forces[:, :2]
    return gradient


def _fit_to_frame(points: Floats) -> Floats:
    """Turn the longest axis sideways, as screens are wide."""
    centred = points - points.mean(axis=0)
    turned = centred @ np.linalg.svd(centred, full_matrices=False).Vh.T
    low, high = turned.min(axis=0), turned.max(axis=0)
    span = np.maximum(high - low, (high - low).max() / 4 + 1e-9)
    fitted: Floats = (turned - (low + high) / 2) / span + 0.5
    return fitted


class Dot(NamedTuple):
    line: int  # in the table
    site: int
    x: float
    y: float


class SiteIndex:
    """Each page's site by number, which is `NAMED_SITES` for all the small ones.

    A page outside the sample goes with nearly all the sampled pages of its host, or has no site.
    """

    def __init__(self, sites: Sequence[Site], pages: Sequence[StoredPage]) -> None:
        self.sampled = {
            pages[member.row].url: min(number, NAMED_SITES)
            for number, site in enumerate(sites)
            for member in site.members
        }
        hosts = Counter(map(host_of, self.sampled))
        pairs = Counter((host_of(url), site) for url, site in self.sampled.items())
        self._by_host = {h: site for (h, site), n in pairs.items() if n >= _HOST_SHARE * hosts[h]}

    def __call__(self, url: str) -> int | None:
        host = host_of(url) if url.count("/") > 1 else url  # a tally's example may be a bare host
        return self.sampled.get(url, self._by_host.get(host))


@dataclass(frozen=True)
class PageMap:
    sites: list[Site]
    site_of: SiteIndex
    sizes: Counter[int | None]  # of the sites, by number
    dots: list[Dot]
    line_of: dict[str, int]  # by URL, for the pages in the table
    table: Markup  # JSON: a list of URL, title, language, relevance, site and labels for each page


def make_page_map(snapshot: Snapshot, labels: LabelIndex) -> PageMap:
    if not (pages := snapshot.pages):
        return PageMap([], SiteIndex([], []), Counter(), [], {}, to_json([]))
    sampled = sorted(range(len(pages)), key=lambda row: pages[row].key)
    sites = find_sites(snapshot, rows=sampled[:SITE_PAGES])
    site_of = SiteIndex(sites, pages)
    relevant = sorted(sampled, key=lambda row: -(pages[row].relevance or 0))[:RELEVANT_PAGES]
    lines, size = {}, 0
    rows = dict.fromkeys([*sampled[:MAP_PAGES], *relevant, *sampled])
    for row, line in _table_lines(snapshot, rows, site_of, labels):
        if (size := size + size_of(line)) > TABLE_BYTES:
            break
        lines[row] = line
    line_of = {pages[row].url: line for line, row in enumerate(sorted(lines))}
    mapped = list(lines)[:MAP_PAGES]
    counts = snapshot.counts(snapshot.groups, mapped)
    df = np.bincount(counts.indices, minlength=counts.shape[1])
    places = embed(weigh(counts, Weighting.BALANCED, df, len(mapped), snapshot.term_groups))
    urls = [pages[row].url for row in mapped]
    return PageMap(
        sites=sites,
        site_of=site_of,
        sizes=Counter(site_of(page.url) for page in pages),
        dots=[
            Dot(line_of[url], site_of.sampled[url], *xy)
            for url, xy in zip(urls, places.tolist(), strict=True)
        ],
        line_of=line_of,
        table=Markup(f"[{','.join(lines[row] for row in sorted(lines))}]"),
    )


def _table_lines(
    snapshot: Snapshot, rows: Iterable[int], site_of: SiteIndex, labels: LabelIndex
) -> Iterator[tuple[int, str]]:
    for batch in batched(rows, BATCH_ROWS):
        chosen = snapshot.with_pages(snapshot.pages[row] for row in batch)
        for row, page, origin in zip(batch, chosen.pages, chosen.origins, strict=True):
            relevance = None if page.relevance is None else round(page.relevance, 3)
            facts = page.url, clip(page.title), page.language, relevance, site_of(page.url)
            yield row, to_json([*facts, *labels.numbers(origin.labels)])
