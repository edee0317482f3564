"""Pages and sites as hashes, so that a crawl can compare them before their terms have ids."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh32_intdigest

from sitevec.features.base.urls import fingerprint, host_of
from sitevec.features.extraction import Features
from sitevec.features.groups import BUILT_IN_GROUPS
from sitevec.features.sites.clusters import HUB_LINKS, TEMPLATE_SHARE, Shares
from sitevec.features.sites.pairs import mean_fit
from sitevec.features.sites.traits import (
    ADDRESS_GROUPS,
    LONG_GROUP_TERMS,
    LONG_GROUPS,
    SITE_NAME,
    Traits,
    domain_key,
    incidence,
    path_of,
    site_names,
)

TERM = np.dtype("<u4")  # a hash, whose last four bits give the group
LINK = np.dtype("<i8")  # a URL's key
GROUPS = (*BUILT_IN_GROUPS, SITE_NAME)
GROUP_BITS = 0b1111
_MATCH_SHARE = 0.75
_SIMILAR = 0.5  # more than clustering asks of a page that has a site's menu and domain


@dataclass(frozen=True, slots=True)
class Sketch:
    key: int
    url: str
    terms: NDArray[np.uint32]
    links: NDArray[np.int64]  # those on its own host
    far_links: NDArray[np.int64]

    @classmethod
    def of(cls, key: int, url: str, terms: NDArray[np.uint32], links: Mapping[str, int]) -> Self:
        host = host_of(url)
        links = {link: target for link, target in links.items() if target != key}
        near = dict.fromkeys(target for link, target in links.items() if host_of(link) == host)
        far = [target for target in links.values() if target not in near]
        return cls(key, url, terms, np.array([*near], LINK), np.array(far, LINK))

    @property
    def domain(self) -> int:
        return fingerprint(domain_key(self.url))

    @property
    def is_plain(self) -> bool:
        """It has neither a style sheet nor a site's name in its title."""
        marks = GROUPS.index("resource"), GROUPS.index(SITE_NAME)
        return not np.isin(self.terms & GROUP_BITS, marks).any()

    def all_links(self) -> list[int]:
        return [*self.links.tolist(), *self.far_links.tolist()]


def hash_terms(features: Features) -> NDArray[np.uint32]:
    terms = ((t, place) for place, group in enumerate(GROUPS) for t in _terms(features, group))
    hashes = [xxh32_intdigest(term.encode()) & ~GROUP_BITS | place for term, place in terms]
    return np.unique(np.array(hashes, TERM))


def _terms(features: Features, group: str) -> Iterable[str]:
    if group == SITE_NAME:
        return site_names(features.title)
    terms = features.groups[group]
    if group in LONG_GROUPS:
        return dict(Counter(terms).most_common(LONG_GROUP_TERMS))
    return map(path_of, terms) if group in ADDRESS_GROUPS else terms


def traits_of(sketches: Sequence[Sketch]) -> Traits:
    hashes = np.unique(np.concatenate([sketch.terms for sketch in sketches]))
    terms = incidence((sketch.terms.tolist() for sketch in sketches), hashes.tolist())
    pages = {sketch.key: row for row, sketch in enumerate(sketches)}
    targets = (
        [*sketch.links.tolist(), *(key for key in sketch.far_links.tolist() if key in pages)]
        for sketch in sketches
    )
    term_groups = (hashes & GROUP_BITS).astype(np.int16)
    urls = [sketch.url for sketch in sketches]
    return Traits(urls, GROUPS, terms, term_groups, incidence(targets, pages))


@dataclass(frozen=True)
class SiteTemplate:
    """What most pages of a site have. A page that matches it needs no clustering."""

    terms: frozenset[int]
    menu: frozenset[int]
    domains: frozenset[int]

    @classmethod
    def of(cls, sketches: Sequence[Sketch]) -> Self:
        terms = Counter(term for sketch in sketches for term in sketch.terms.tolist())
        links = Counter(key for sketch in sketches for key in sketch.links.tolist())
        floor = TEMPLATE_SHARE * len(sketches)
        template, menu = (
            frozenset(each for each, count in held.items() if count >= floor)
            for held in (terms, links)
        )
        return cls(template, menu, frozenset(sketch.domain for sketch in sketches))

    def tells_site(self, sketches: Sequence[Sketch]) -> bool:
        """A link or two to others' pages, such as the host's portal, is no menu of the site's."""
        return len(self.menu) >= HUB_LINKS or any(sketch.key in self.menu for sketch in sketches)

    def matches(self, sketch: Sketch) -> bool:
        if len(self.menu.intersection(sketch.links.tolist())) <= _MATCH_SHARE * len(self.menu):
            return False
        carried = self.terms.intersection(sketch.terms.tolist())
        if len(carried) > _MATCH_SHARE * len(self.terms):
            return True
        return sketch.domain in self.domains and self._is_similar(carried)

    def _is_similar(self, carried: Iterable[int]) -> bool:
        """Group by group, since the words of a few pages' text can outnumber all other terms."""
        wanted = _by_group(self.terms)
        fit = _by_group(carried) / np.where(wanted, wanted, np.nan)
        other_style = fit[GROUPS.index("resource")] < _SIMILAR
        return bool(mean_fit(fit[None], GROUPS)[0] >= _SIMILAR and not other_style)


def _by_group(terms: Iterable[int]) -> Shares:
    return np.bincount([term & GROUP_BITS for term in terms], minlength=len(GROUPS)).astype(float)
