"""The evidence that two clusters of pages are parts of one site."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from sitevec.features.analysis.clusters import HUB_LINKS, Clusters, Shares
from sitevec.features.analysis.traits import Indices

Mask = NDArray[np.bool_]

# These say more about a page's subject than about its site.
_TOPICAL_GROUPS = ("body", "anchor", "url")
_TOPICAL_WEIGHT = 0.25
_MOST = 0.6
_FAINT_LOOK = 0.33
_SECTION = 25  # pages; a larger cluster needs more than one returned link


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
        self._up = clusters.traffic[small, large]
        self._down = clusters.traffic[large, small]
        # How much of the large cluster's template, title words and menu the small one carries.
        self.look = likeness(self._fit, self._groups)
        self.name = np.nan_to_num(self._fit[:, self._groups.index("title")], nan=1)
        self.menu = clusters.menu_fit(small, large)
        # The share of all the small cluster's links, in and out, that join it to the large.
        self.lean = (self._up + self._down) / clusters.link_ends[small].clip(min=1)
        self.neighbours = clusters.homes[small].multiply(clusters.homes[large]).sum(axis=1) > 0

    def affinity(self) -> Shares:
        """Ranks the clusters that one might join."""
        both_look = np.minimum(self.look, likeness(self._back_fit, self._groups))
        both_menu = np.minimum(self.menu, self._clusters.menu_fit(self.large, self.small))
        affinity: Shares = self.look + both_look + (both_menu + self.lean) / 2
        return affinity

    def tied(self) -> Mask:
        """Navigation joins them, and they look alike."""
        joins_hub = (self.menu > 0) & self._clusters.headed[self.large] & self._lookalikes
        linked = (self.menu >= _MOST) | joins_hub | (self._navigable() & ~self._rivals)
        alike = (self.neighbours & (self.look >= _FAINT_LOOK)) | self._lookalikes
        tied: Mask = self._twins() | (linked & alike & ~self._strangers)
        return tied

    def tied_or_stray(self) -> Mask:
        """A cluster without hubs is no site by itself, if another can claim it."""
        claimed = self._leans() | (self.neighbours & (self._resembles() | self._introduces()))
        stray: Mask = claimed & ~self._clusters.headed[self.small]
        return self.tied() | stray

    def _twins(self) -> Mask:
        """No group tells their templates apart, as with a site and its mirror."""
        both_ways = np.fmin(self._fit, self._back_fit)[:, ~np.isin(self._groups, _TOPICAL_GROUPS)]
        twins: Mask = ~(both_ways < 0.9).any(axis=1) & (self.look > 0.5)
        return twins

    def _navigable(self) -> Mask:
        """Most pages of one link to the other, or a section's head and its parent link both ways."""
        clusters, small, large = self._clusters, self.small, self.large
        up = clusters.referrers[small, large] >= (_MOST * clusters.sizes[small]).clip(min=HUB_LINKS)
        down = clusters.referrers[large, small] >= (_MOST * clusters.sizes[large]).clip(
            min=HUB_LINKS
        )
        returned = (clusters.handshakes[small, large] > 0) & (clusters.sizes[small] <= _SECTION)
        navigable: Mask = up | down | returned
        return navigable

    def _leans(self) -> Mask:
        """Most of the small cluster's links involve the large, and few lead elsewhere."""
        inward = (self.lean >= 0.5) & (2 * self._up >= self._clusters.leaving[self.small])
        welcome = (self.neighbours | self._lookalikes) & ((self._up > 0) | ~self._strangers)
        leans: Mask = inward & welcome
        return leans

    def _resembles(self) -> Mask:
        """It has the look, and does not follow a menu of its own instead of the large cluster's."""
        clusters = self._clusters
        unopposed = ~clusters.headed[self.large] | (clusters.leaving[self.small] == 0)
        alike = (self.look >= _FAINT_LOOK) & ~self._rivals & ~self._strangers
        resembles: Mask = alike & (unopposed | (self.menu >= 0.25))
        return resembles

    def _introduces(self) -> Mask:
        """A lone page whose links lead into the large cluster: a front page may have any look."""
        clusters = self._clusters
        most = (_MOST * clusters.traffic.sum(axis=1)[self.small]).clip(min=HUB_LINKS)
        introduces: Mask = (clusters.sizes[self.small] == 1) & (self._up >= most)
        return introduces

    @cached_property
    def _lookalikes(self) -> Mask:
        """Alike enough to be one site on two domains."""
        return (self.look >= _MOST) & (self.name >= 0.75)

    @cached_property
    def _rivals(self) -> Mask:
        """Each has its own name in its titles, and is too settled for that to be chance."""
        settled = self._clusters.headed | (self._clusters.sizes >= 5)
        title = self._groups.index("title")
        named = (self.name < 0.8) & (self._back_fit[:, title] < 0.8)
        rivals: Mask = settled[self.small] & settled[self.large] & named
        return rivals

    @cached_property
    def _strangers(self) -> Mask:
        """The small cluster has style sheets of its own, and lacks the large one's, and its name."""
        style = self._groups.index("resource")
        restyled = (self._back_fit[:, style] < 0.2) & ~(self._fit[:, style] >= 0.2)
        strangers: Mask = restyled & ~(self._fit[:, self._groups.index("title")] >= 0.8)
        return strangers
