"""What the report shows of the pages: their sites, their places on the map, and the table.

A large store is sampled. Pages are chosen by the hash of their URL, so each sample contains the
smaller ones, and a later report of the same store shows mostly the same pages.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from jinja2.utils import htmlsafe_json_dumps
from markupsafe import Markup

from sitevec.features.analysis.report.embedding import embed
from sitevec.features.matrix.weighting import Weighting, weigh
from sitevec.features.sites.finding import Site, find_sites
from sitevec.features.store.snapshot import Snapshot, StoredPage

MAP_PAGES = 1500
SITE_PAGES = 7_500
TABLE_BYTES = 7_000_000
COLOURS = 10
TITLE_LENGTH = 160


class Dot(NamedTuple):
    line: int  # in the table
    site: int  # `COLOURS` for all the small ones
    x: float
    y: float


@dataclass(frozen=True)
class PageMap:
    sites: list[Site]
    grouped: int  # how many pages the sites were found among
    dots: list[Dot]
    listed: int
    table: Markup  # JSON: a list of URL, title, language, relevance and site for each page


def make_page_map(snapshot: Snapshot) -> PageMap:
    pages = snapshot.pages
    sampled = sorted(range(len(pages)), key=lambda row: pages[row].key)
    sites = find_sites(snapshot, rows=sampled[:SITE_PAGES])
    colour_of = {m.row: min(n, COLOURS) for n, site in enumerate(sites) for m in site.members}
    lines, size = {}, 0
    for row in sampled:
        line = _table_line(pages[row], colour_of.get(row))
        if (size := size + len(line.encode()) + 1) > TABLE_BYTES:
            break
        lines[row] = line
    line_of = {row: line for line, row in enumerate(sorted(lines))}
    mapped = list(lines)[:MAP_PAGES]
    counts = snapshot.counts(snapshot.groups, mapped)
    df = np.bincount(counts.indices, minlength=counts.shape[1])
    places = embed(weigh(counts, Weighting.BALANCED, df, len(mapped), snapshot.term_groups))
    return PageMap(
        sites=sites,
        grouped=len(colour_of),
        dots=[
            Dot(line_of[row], colour_of[row], *xy)
            for row, xy in zip(mapped, places.tolist(), strict=True)
        ],
        listed=len(lines),
        table=Markup(f"[{','.join(lines[row] for row in line_of)}]"),
    )


def _table_line(page: StoredPage, colour: int | None) -> str:
    relevance = None if page.relevance is None else round(page.relevance, 2)
    cells = [page.url, page.title[:TITLE_LENGTH], page.language, relevance, colour]
    return htmlsafe_json_dumps(cells, ensure_ascii=False, separators=(",", ":"))
