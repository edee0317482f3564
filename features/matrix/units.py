"""What a row stands for: a page, or all the pages of a seed, host, domain or site."""

import json
import logging
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum
from fractions import Fraction
from functools import lru_cache
from itertools import chain, compress, groupby, islice, repeat
from operator import itemgetter
from pathlib import Path
from typing import Any, NamedTuple

from sitevec.features.base.scratch import DiskList, sorted_on_disk
from sitevec.features.base.urls import domain_of, host_of
from sitevec.features.matrix.target import cell_of, check_label, why_unlabelled, with_labels
from sitevec.features.selection.parts import own_parts
from sitevec.features.selection.rows import rows
from sitevec.features.sites.finding import find_sites
from sitevec.features.store.origins import Origin
from sitevec.features.store.snapshot import Snapshot, StoredPage
from sitevec.features.store.urls import Redirects

logger = logging.getLogger(__name__)

Key = str | int | None


class By(StrEnum):
    SEED = "seed"
    HOST = "host"
    DOMAIN = "domain"
    SITE = "site"


class Unit(NamedTuple):
    key: Key
    size: int  # how many pages it has
    origin: Origin  # the seed and the labels on which its pages agree


@dataclass(frozen=True)
class Units:
    """The snapshot has the pages of the first unit, its home page first, then the second's."""

    snapshot: Snapshot
    by: By | None
    units: Sequence[Unit]  # empty if each page is a row

    def rows(self) -> Iterator[dict[str, Any]]:
        pages = rows(self.snapshot)
        if self.by is None:
            return pages
        return (_summary(self.by, unit, islice(pages, unit.size)) for unit in self.units)

    def origins(self) -> Iterator[Origin]:
        return (unit.origin for unit in self.units) if self.by else self.snapshot.origins


def choose_units(
    snapshot: Snapshot, by: By | None, labels: Path | None, label: str | None = None
) -> Units:
    """With a `label`, only those that have it. `labels` is a file to take them from."""
    if by is By.SEED:
        whole, snapshot = snapshot, own_parts(snapshot)
        if outside := len(whole.pages) - len(snapshot.pages):
            logger.warning("leaving out %d of the pages, outside their seed's folder", outside)
    if labels:
        snapshot = with_labels(snapshot, labels, of_seeds=by is not None)
    chosen = _grouped(snapshot, by) if by else Units(snapshot, None, ())
    unit_name = by or "page"
    if label is not None and (
        missing := check_label(chosen.origins(), label, snapshot.origins, unit_name)
    ):
        why = why_unlabelled(unit_name)
        logger.warning("leaving out %d of the %ss, with no %r: %s", missing, unit_name, label, why)
        chosen = _labelled(chosen, label)
    if by is By.SEED:
        for unit in chosen.units:
            if unit.key is None:
                logger.warning("the last row is the %d pages of no known seed", unit.size)
    return chosen


def _labelled(chosen: Units, label: str) -> Units:
    cells = (cell_of(origin, label) for origin in chosen.origins())
    sizes = (unit.size for unit in chosen.units) if chosen.by else repeat(1)
    pages = compress(chosen.snapshot.pages, chain.from_iterable(map(repeat, cells, sizes)))
    units = _on_disk(unit for unit in chosen.units if cell_of(unit.origin, label))
    return Units(chosen.snapshot.with_pages(pages), chosen.by, units)


def _grouped(snapshot: Snapshot, by: By) -> Units:
    found = _by_site(snapshot) if by is By.SITE else _by_name(snapshot, by)
    keyed = DiskList(((key, *page) for key, page in found), tuple)
    grouped = snapshot.with_pages(StoredPage._make(row[1:]) for row in keyed)
    sizes = ((key, sum(1 for _ in pages)) for key, pages in groupby(keyed, itemgetter(0)))
    origins = grouped.origins
    units = _on_disk(Unit(key, size, _shared(islice(origins, size))) for key, size in sizes)
    return Units(grouped, by, units)


def _on_disk(units: Iterable[Unit]) -> Sequence[Unit]:
    flat = ((key, size, json.dumps(origin)) for key, size, origin in units)
    return DiskList(flat, lambda row: Unit(row[0], row[1], Origin(*json.loads(row[2]))))


def _by_site(snapshot: Snapshot) -> Iterator[tuple[Key, StoredPage]]:
    for number, site in enumerate(find_sites(snapshot), 1):
        for row in sorted((each.row for each in site.members), key=site.home.__ne__):
            yield number, snapshot.pages[row]


def _by_name(snapshot: Snapshot, by: By) -> Iterator[tuple[Key, StoredPage]]:
    """By their seed, host or domain. First comes where a seed leads, then the shortest URL."""
    hosts = (host_of(page.url) for page in snapshot.pages)
    names: dict[By, Iterable[str | None]] = {
        By.SEED: (origin.seed for origin in snapshot.origins),
        By.HOST: hosts,
        By.DOMAIN: map(domain_of, hosts),
    }
    leads_to = lru_cache(2**12)(Redirects(snapshot.db).chain) if by is By.SEED else None

    def with_order(name: str | None, page: StoredPage) -> tuple[Any, ...]:
        is_home = leads_to and name and page.key in leads_to(name)
        return name is None, name, not is_home, len(page.url), *page

    found = sorted_on_disk(map(with_order, names[by], snapshot.pages), 4)
    return ((row[1], StoredPage._make(row[4:])) for row in found)


def _shared(origins: Iterable[Origin]) -> Origin:
    seeds, cells = set(), defaultdict(set)
    for origin in origins:
        seeds.add(origin.seed or "")
        for heading, cell in origin.labels.items():
            cells[heading].add(cell)
    return Origin(_sole(seeds) or None, {heading: _sole(found) for heading, found in cells.items()})


def _sole(cells: Iterable[str]) -> str:
    filled = list(filter(None, cells))
    return filled[0] if len(filled) == 1 else ""


def _summary(by: By, unit: Unit, pages: Iterator[dict[str, Any]]) -> dict[str, Any]:
    home = next(pages)
    last_seen = ""
    languages: Counter[str] = Counter()
    latest, rated, relevance = "", 0, Fraction()  # A sum of floats would drift.
    for page in chain([home], pages):
        latest = max(latest, page["fetched_at"])
        last_seen = max(last_seen, page["last_seen"])
        if page["language"]:
            languages[page["language"]] += 1
        if page["relevance"] is not None:
            rated, relevance = rated + 1, relevance + Fraction(page["relevance"])
    return home | {
        "url": (by is By.SEED and unit.key) or home["url"],
        "language": max(languages, key=languages.__getitem__, default=None),
        "fetched_at": latest,
        "last_seen": last_seen,
        "relevance": float(relevance) / rated if rated else None,
        "duplicate_of": None,
        "seed": unit.origin.seed,
        "labels": dict(unit.origin.labels),
        by.value: unit.key,
        "pages": unit.size,
    }
