"""A quick test of whether one page belongs to a site, which spares most pages the clustering."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from sitevec.features.sites.clusters import TEMPLATE_SHARE, Shares
from sitevec.features.sites.pairs import mean_fit
from sitevec.features.sites.sketches import GROUP_BITS, GROUPS, Sketch

_MATCH_SHARE = 0.75
_SIMILAR = 0.5  # more than clustering asks of a page that has a site's menu and domain


@dataclass(frozen=True)
class Template:
    """What most pages of a site have."""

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
