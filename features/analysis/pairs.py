"""The evidence that two clusters of pages are parts of one site."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from sitevec.features.analysis.clusters import Clusters, Shares, fits
from sitevec.features.analysis.traits import Indices

Mask = NDArray[np.bool_]

# These say more about a page's subject than about its site.
_TOPICAL_GROUPS = ("body", "anchor", "url")
_TOPICAL_WEIGHT = 0.25


def likeness(fit: Shares, groups: Sequence[str]) -> Shares:
    """The mean fit over the groups that have a template; 0 if none has."""
    weights = np.where(np.isin(groups, _TOPICAL_GROUPS), _TOPICAL_WEIGHT, 1) * ~np.isnan(fit)
    mean: Shares = np.nansum(fit * weights, axis=1) / weights.sum(axis=1).clip(min=1e-9)
    return mean


class Pairs:
    """Pairs of a `small` cluster and a `large` one. Each measure is an array over the pairs."""

    def __init__(self, clusters: Clusters, small: Indices, large: Indices) -> None:
        self.small = small
        self.large = large
        self._clusters = clusters
        self._groups = clusters.traits.groups
        self._fit = clusters.fit(small, large)
        self._back_fit = clusters.fit(large, small)

    @cached_property
    def look(self) -> Shares:
        """How much of the large cluster's template the small one carries."""
        return likeness(self._fit, self._groups)

    @cached_property
    def name(self) -> Shares:
        """The same for the words of titles alone; 1 if the large cluster's have none in common."""
        return np.nan_to_num(self._fit[:, self._groups.index("title")], nan=1)

    @cached_property
    def menu(self) -> Shares:
        """The same for the links within a host, or to stored pages."""
        return self._clusters.menu_fit(self.small, self.large)

    @cached_property
    def neighbours(self) -> Mask:
        """They have a domain in common."""
        homes = self._clusters.homes
        shared: Mask = homes[self.small].multiply(homes[self.large]).sum(axis=1) > 0
        return shared

    @cached_property
    def twins(self) -> Mask:
        """No group tells their templates apart, as with a site and its mirror."""
        both_ways = np.fmin(self._fit, self._back_fit)[:, ~np.isin(self._groups, _TOPICAL_GROUPS)]
        return ~(both_ways < 0.9).any(axis=1) & (self.look > 0.5)

    @cached_property
    def rivals(self) -> Mask:
        """Each has its own name in its titles, and is too settled for that to be chance."""
        settled = self._clusters.headed | (self._clusters.sizes >= 5)
        return settled[self.small] & settled[self.large] & self._differ("title", 0.8)

    @cached_property
    def strangers(self) -> Mask:
        """Each has its own name, and its own style sheets as well."""
        return self._differ("title", 0.8) & self._differ("resource", 0.2)

    @cached_property
    def reach(self) -> Shares:
        """The share of either's pages that link to the other; 1 if a hub's link is returned."""
        clusters, small, large = self._clusters, self.small, self.large
        up = clusters.referrers[small, large] / clusters.sizes[small]
        down = clusters.referrers[large, small] / clusters.sizes[large]
        returned = clusters.handshakes[small, large] + clusters.handshakes[large, small] > 0
        return np.where(returned, 1, np.maximum(up, down))

    @cached_property
    def lean(self) -> Shares:
        """The share of all the small cluster's links, in and out, that join it to the large."""
        traffic = self._clusters.traffic
        between = traffic[self.small, self.large] + traffic[self.large, self.small]
        lean: Shares = between / self._clusters.link_ends[self.small].clip(min=1)
        return lean

    def affinity(self) -> Shares:
        """Ranks the clusters that one might join."""
        look = np.minimum(self.look, likeness(self._back_fit, self._groups))
        menu = np.minimum(self.menu, self._clusters.menu_fit(self.large, self.small))
        return look + self.look + (menu + self.lean) / 2

    def tied(self) -> Mask:
        """Their navigation joins them, and they look alike."""
        linked = (self.menu >= 0.6) | ((self.reach >= 0.6) & ~self.rivals)
        alike = (self.neighbours & (self.look >= 0.3)) | self._lookalikes
        return self.twins | (linked & alike & ~self.strangers)

    def tied_or_stray(self) -> Mask:
        """A cluster without hubs is no site by itself, if another can claim it."""
        leans = (self.lean >= 0.5) & (self.neighbours | self._lookalikes)
        resembles = self.neighbours & (self.look >= 0.35) & ~self.rivals & ~self.strangers
        return self.tied() | ((leans | resembles) & ~self._clusters.headed[self.small])

    @cached_property
    def _lookalikes(self) -> Mask:
        """Alike enough to be one site on two domains."""
        return (self.look >= 0.6) & (self.name >= 0.75)

    def _differ(self, group: str, below: float) -> Mask:
        """Both have a template in this group, and neither carries enough of the other's."""
        place = self._groups.index(group)
        return (self._fit[:, place] < below) & (self._back_fit[:, place] < below)
