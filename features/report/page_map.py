"""What the report shows of the pages: their sites, their places on the map, and the table.

A large store is sampled. Pages are chosen by the hash of their URL, so each sample contains the
smaller ones, and a later report of the same store shows mostly the same pages.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from jinja2.utils import htmlsafe_json_dumps
from markupsafe import Markup

from sitevec.features.base.urls import host_of
from sitevec.features.matrix.weighting import Weighting, weigh
from sitevec.features.report.embedding import embed
from sitevec.features.sites.finding import Site, find_sites
from sitevec.features.store.snapshot import Snapshot, StoredPage

MAP_PAGES = 1500
SITE_PAGES = 7_500
RELEVANT_PAGES = 5_000  # the most relevant are in the table, whatever the sample
TABLE_BYTES = 6_500_000
NAMED_SITES = 1000
TITLE_LENGTH = 160
_HOST_SHARE = 0.9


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
    table: Markup  # JSON: a list of URL, title, language, relevance and site for each page


def make_page_map(snapshot: Snapshot) -> PageMap:
    pages = snapshot.pages
    sampled = sorted(range(len(pages)), key=lambda row: pages[row].key)
    sites = find_sites(snapshot, rows=sampled[:SITE_PAGES])
    site_of = SiteIndex(sites, pages)
    relevant = sorted(sampled, key=lambda row: -(pages[row].relevance or 0))[:RELEVANT_PAGES]
    lines, size = {}, 0
    for row in dict.fromkeys([*sampled[:MAP_PAGES], *relevant, *sampled]):
        line = _table_line(pages[row], site_of(pages[row].url))
        if (size := size + len(line.encode()) + 1) > TABLE_BYTES:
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


def _table_line(page: StoredPage, site: int | None) -> str:
    relevance = None if page.relevance is None else round(page.relevance, 3)
    return to_json([page.url, page.title[:TITLE_LENGTH], page.language, relevance, site])


def to_json(value: object) -> Markup:
    """For a `<script>` element, which no text in it can close."""
    return htmlsafe_json_dumps(value, ensure_ascii=False, separators=(",", ":"))
