"""What a row stands for: a page, or all the pages of a seed, host, domain or site."""

import logging
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from itertools import islice
from statistics import fmean
from typing import Any

from sitevec.features.base.urls import domain_of, host_of
from sitevec.features.matrix.labels import has_label
from sitevec.features.selection.rows import rows
from sitevec.features.sites.finding import find_sites
from sitevec.features.store.origins import Origin
from sitevec.features.store.snapshot import Snapshot
from sitevec.features.store.urls import Redirects

logger = logging.getLogger(__name__)

Key = str | int | None


class By(StrEnum):
    SEED = "seed"
    HOST = "host"
    DOMAIN = "domain"
    SITE = "site"


@dataclass(frozen=True)
class Unit:
    key: Key
    pages: list[int]  # rows of the snapshot, the home page first
    origin: Origin  # as far as its pages agree


@dataclass(frozen=True)
class Units:
    """The snapshot has the pages of the first unit, then those of the second, and so on."""

    snapshot: Snapshot
    by: By | None
    units: list[Unit]

    def rows(self) -> Iterator[dict[str, Any]]:
        pages = rows(self.snapshot)
        if self.by is None:
            return pages
        return (_summary(self.by, u, list(islice(pages, len(u.pages)))) for u in self.units)

    @property
    def origins(self) -> list[Origin]:
        return [unit.origin for unit in self.units] if self.by else self.snapshot.origins


def choose_units(snapshot: Snapshot, by: By | None, label: str | None) -> Units:
    """With a `label`, only those that have it."""
    if by is None and label is None:
        return Units(snapshot, None, [])
    units = [
        Unit(key, pages, _shared([snapshot.origins[page] for page in pages]))
        for key, pages in _grouped(snapshot, by)
    ]
    if label is not None:
        wanted = has_label([unit.origin for unit in units], label, snapshot.origins, by or "page")
        units = [unit for unit, is_wanted in zip(units, wanted, strict=True) if is_wanted]
    if by is By.SEED and units[-1].key is None:
        logger.warning("the last row is the %d pages of no known seed", len(units[-1].pages))
    pages = [snapshot.pages[page] for unit in units for page in unit.pages]
    return Units(replace(snapshot, pages=pages), by, units)


def _grouped(snapshot: Snapshot, by: By | None) -> Iterator[tuple[Key, list[int]]]:
    urls = [page.url for page in snapshot.pages]
    if by is None:
        yield from ((url, [row]) for row, url in enumerate(urls))
    elif by is By.SITE:
        for number, site in enumerate(find_sites(snapshot), 1):
            yield number, sorted((each.row for each in site.members), key=site.home.__ne__)
    else:
        keys = {
            By.SEED: (origin.seed for origin in snapshot.origins),
            By.HOST: map(host_of, urls),
            By.DOMAIN: map(domain_of, map(host_of, urls)),
        }
        groups = defaultdict(list)
        for row, key in enumerate(keys[by]):
            groups[key].append(row)
        redirects, pages = Redirects(snapshot.db), snapshot.pages
        for key in sorted(groups, key=lambda key: (key is None, key)):
            home = redirects.chain(key) if key and by is By.SEED else {}
            yield key, sorted(groups[key], key=lambda n: (pages[n].key not in home, len(urls[n])))


def _shared(origins: Sequence[Origin]) -> Origin:
    by_seed = {origin.seed: origin for origin in origins if origin.seed}
    if len(by_seed) == 1:
        return by_seed.popitem()[1]
    cells = defaultdict(set)
    for origin in by_seed.values():
        for heading, cell in origin.labels.items():
            cells[heading].add(cell)
    return Origin(None, {heading: _sole(found) for heading, found in cells.items()})


def _sole(cells: Iterable[str]) -> str:
    filled = list(filter(None, cells))
    return filled[0] if len(filled) == 1 else ""


def _summary(by: By, unit: Unit, pages: list[dict[str, Any]]) -> dict[str, Any]:
    languages = Counter(page["language"] for page in pages if page["language"])
    relevance = [page["relevance"] for page in pages if page["relevance"] is not None]
    return pages[0] | {
        "url": (by is By.SEED and unit.key) or pages[0]["url"],
        "language": max(languages, key=languages.__getitem__, default=None),
        "fetched_at": max(page["fetched_at"] for page in pages),
        "relevance": fmean(relevance) if relevance else None,
        "duplicate_of": None,
        "seed": unit.origin.seed,
        "labels": dict(unit.origin.labels),
        by.value: unit.key,
        "pages": len(pages),
    }
