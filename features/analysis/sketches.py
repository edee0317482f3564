"""A page's traits as hashes, so that a crawl can compare pages before they have term ids."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from xxhash import xxh32_intdigest

from sitevec.features.analysis.clusters import TEMPLATE_SHARE
from sitevec.features.analysis.traits import ADDRESS_GROUPS, Traits, binary, home_of, path_of
from sitevec.features.extraction import Features
from sitevec.features.groups import BUILT_IN_GROUPS
from sitevec.features.urls import fingerprint, host_of

TERM = np.dtype("<u4")  # a hash, whose last four bits give the group
LINK = np.dtype("<i8")  # a URL's key
_GROUP_BITS = 0b1111
_TOPICAL_TERMS = 32
_PLAIN_SHARE = 0.75


@dataclass(frozen=True, slots=True)
class Sketch:
    key: int
    home: int
    terms: NDArray[np.uint32]
    links: NDArray[np.int64]  # those on its own host
    far_links: NDArray[np.int64]

    @classmethod
    def of(cls, key: int, url: str, terms: NDArray[np.uint32], links: Mapping[str, int]) -> Self:
        host = host_of(url)
        near = dict.fromkeys(target for link, target in links.items() if host_of(link) == host)
        far = [target for target in links.values() if target not in near]
        home = fingerprint(home_of(url))
        return cls(key, home, terms, np.array([*near], LINK), np.array(far, LINK))

    def all_links(self) -> list[int]:
        return [*self.links.tolist(), *self.far_links.tolist()]


def hash_terms(features: Features) -> NDArray[np.uint32]:
    hashes = []
    for place, group in enumerate(BUILT_IN_GROUPS):
        terms: Iterable[str] = features.groups[group]
        if group in ADDRESS_GROUPS:
            terms = map(path_of, terms)
        elif group in ("body", "anchor"):
            terms = dict(Counter(features.groups[group]).most_common(_TOPICAL_TERMS))
        hashes += [xxh32_intdigest(term.encode()) & ~_GROUP_BITS | place for term in terms]
    return np.unique(np.array(hashes, TERM))


def traits_of(sketches: Sequence[Sketch]) -> Traits:
    terms, columns = np.unique(np.concatenate([s.terms for s in sketches]), return_inverse=True)
    term_rows = _rows(columns, [len(s.terms) for s in sketches], len(terms))

    pages = {sketch.key: row for row, sketch in enumerate(sketches)}
    targets, linked = dict(pages), []
    for sketch in sketches:
        keys = sketch.links.tolist() + [key for key in sketch.far_links.tolist() if key in pages]
        linked.append([targets.setdefault(key, len(targets)) for key in keys if key != sketch.key])
    link_rows = _rows(np.concatenate(linked), list(map(len, linked)), len(targets))

    homes = np.unique([sketch.home for sketch in sketches], return_inverse=True)[1]
    groups = (terms & _GROUP_BITS).astype(np.int16)
    return Traits(BUILT_IN_GROUPS, term_rows, groups, link_rows, homes)


def _rows(columns: NDArray[np.intp], lengths: list[int], width: int) -> csr_array:
    parts = (np.ones(len(columns), np.float32), columns.astype(np.int32), np.cumsum([0, *lengths]))
    return binary(csr_array(parts, shape=(len(lengths), width)))


@dataclass(frozen=True)
class Template:
    """What most pages of a site have. It spares the typical page a closer look."""

    terms: frozenset[int]
    menu: frozenset[int]

    @classmethod
    def of(cls, sketches: Sequence[Sketch]) -> Self:
        terms = Counter(term for sketch in sketches for term in sketch.terms.tolist())
        links = Counter(key for sketch in sketches for key in sketch.links.tolist())
        floor = TEMPLATE_SHARE * len(sketches)
        return cls(
            *(frozenset(k for k, n in held.items() if n >= floor) for held in (terms, links))
        )

    def plainly_fits(self, sketch: Sketch) -> bool:
        return _carries(sketch.links.tolist(), self.menu) and _carries(
            sketch.terms.tolist(), self.terms
        )


def _carries(held: list[int], wanted: frozenset[int]) -> bool:
    return len(wanted.intersection(held)) > _PLAIN_SHARE * len(wanted)
