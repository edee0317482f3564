"""The evidence that two clusters of pages are parts of one site."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from sitevec.features.analysis.clusters import HUB_LINKS, Clusters, Shares
from sitevec.features.analysis.traits import SITE_NAME, Indices

Mask = NDArray[np.bool_]

# These say more about a page's subject than about its site.
_TOPICAL_GROUPS = ("body", "anchor", "url")
_TOPICAL_WEIGHT = 0.25
_LITTLE, _SOME, _HALF, _MOST, _NEARLY_ALL = 0.2, 0.33, 0.5, 0.6, 0.8
_SETTLED = 3  # pages; with fewer, much of a template is chance
_SECTION = 25  # pages; a larger cluster needs more than one returned link


def likeness(fit: Shares, groups: Sequence[str]) -> Shares:
    """The mean fit over the groups that have a template; 0 if none has."""
    weights = np.where(np.isin(groups, _TOPICAL_GROUPS), _TOPICAL_WEIGHT, 1) * ~np.isnan(fit)
    mean: Shares = np.nansum(fit * weights, axis=1) / weights.sum(axis=1).clip(min=1e-9)
    return mean


class Pairs:
    """Pairs of a `small` cluster and a `large` one. Each measure is an array over the pairs.

    A fit is NaN where there is no template to fit, so that every comparison with it is false.
    """

    def __init__(self, clusters: Clusters, small: Indices, large: Indices) -> None:
        self.small = small
        self.large = large
        self._clusters = clusters
        self._groups = clusters.traits.groups
        self._fit = clusters.fit(small, large)
        self._back_fit = clusters.fit(large, small)
        self._up = clusters.traffic[small, large]
        self._down = clusters.traffic[large, small]
        self._settled = clusters.sizes[large] >= _SETTLED
        # How much of the large cluster's template, and of its menu, the small one carries.
        self.look = likeness(self._fit, self._groups)
        self.menu = clusters.menu_fit(small, large)
        # The share of all the small cluster's links, in and out, that join it to the large.
        self.lean = (self._up + self._down) / clusters.link_ends[small].clip(min=1)
        self.neighbours = clusters.homes[small].multiply(clusters.homes[large]).sum(axis=1) > 0
        self.renamed = np.maximum(*self._fits(SITE_NAME)) < _LITTLE
        self.rivals = self.renamed | self._reworded()
        self.strangers = self._strangers()
        # What it takes to be one site on two domains.
        misnamed = self.rivals | (self._settled & (self._fits("title")[0] < _NEARLY_ALL))
        self.lookalikes = (self.look >= _HALF) & ~misnamed

    def affinity(self) -> Shares:
        """Ranks the clusters that one might join."""
        both_look = np.minimum(self.look, likeness(self._back_fit, self._groups))
        both_menu = np.minimum(self.menu, self._clusters.menu_fit(self.large, self.small))
        affinity: Shares = self.look + both_look + (both_menu + self.lean) / 2
        return affinity

    def tied(self) -> Mask:
        """Navigation joins them, and they look alike."""
        joins_hub = (self.menu > 0) & self._clusters.headed[self.large] & self.lookalikes
        shares_menu = (self.menu >= _MOST) & (self._settled | ~self.rivals)
        linked = shares_menu | joins_hub | (self._navigable() & ~self.rivals)
        alike = (self.neighbours & (self.look >= _SOME)) | self.lookalikes
        tied: Mask = self._twins() | (linked & alike & ~self.strangers)
        return tied

    def tied_or_stray(self) -> Mask:
        """A cluster without hubs is no site by itself, if another can claim it."""
        claimed = self._leans() | self._resembles() | self._introduces()
        stray: Mask = claimed & ~self._clusters.headed[self.small]
        return self.tied() | stray

    def _fits(self, group: str) -> tuple[Shares, Shares]:
        place = self._groups.index(group)
        return self._fit[:, place], self._back_fit[:, place]

    def _reworded(self) -> Mask:
        """Each has title words that the other lacks, and no name or close linking outweighs it."""
        differ = np.maximum(*self._fits("title")) < _NEARLY_ALL
        namesakes = np.maximum(*self._fits(SITE_NAME)) >= _SOME
        close = (self.lean >= _SOME) & (self._clusters.sizes[self.small] >= _SETTLED)
        reworded: Mask = self._settled & differ & ~namesakes & ~close
        return reworded

    def _strangers(self) -> Mask:
        """The small cluster has its own style sheets, and neither the large one's nor its name."""
        style, own_style = self._fits("resource")
        named = self._fits("title")[0] >= _NEARLY_ALL
        return (own_style < _LITTLE) & ~(style >= _LITTLE) & ~named

    def _twins(self) -> Mask:
        """No group tells their templates apart, as with a site and its mirror."""
        both_ways = np.fmin(self._fit, self._back_fit)[:, ~np.isin(self._groups, _TOPICAL_GROUPS)]
        twins: Mask = ~(both_ways < 0.9).any(axis=1) & (self.look > _HALF)
        return twins

    def _navigable(self) -> Mask:
        """Most pages of one link to the other, or a section's head and its parent link up."""
        clusters, small, large = self._clusters, self.small, self.large
        most = (_MOST * clusters.sizes).clip(min=HUB_LINKS)
        up = clusters.referrers[small, large] >= most[small]
        down = clusters.referrers[large, small] >= most[large]
        returned = (clusters.handshakes[small, large] > 0) & (clusters.sizes[small] <= _SECTION)
        navigable: Mask = up | down | returned
        return navigable

    def _leans(self) -> Mask:
        """Most of the small cluster's links involve the large, and few lead elsewhere."""
        inward = (self.lean >= _HALF) & (self._up >= _HALF * self._clusters.leaving[self.small])
        own_ways = (self.strangers | self.renamed) & ((self._up == 0) | ~self._settled)
        leans: Mask = inward & (self.neighbours | self.lookalikes) & ~own_ways
        return leans

    def _resembles(self) -> Mask:
        """The small cluster has the look, and follows no other menu than the large one's."""
        clusters, linked = self._clusters, self._up + self._down > 0
        # Plain HTML has no look to go by, nor have one or two pages: there, links decide.
        plain = np.isnan(self._fits("resource")).all(axis=0) & linked
        plain &= clusters.sizes[self.small] <= _SECTION
        mutual = (self._up > 0) & (self._down > 0) & ~self._settled
        nearby = self.neighbours & ((self.look >= _SOME) | plain | mutual)
        alike = (nearby | (linked & self.lookalikes)) & ~self.rivals & ~self.strangers
        unopposed = ~clusters.headed[self.large] | (clusters.leaving[self.small] == 0)
        resembles: Mask = alike & (unopposed | (self.menu >= _LITTLE))
        return resembles

    def _introduces(self) -> Mask:
        """A lone page whose links lead into the large cluster: a front page may have any look."""
        clusters = self._clusters
        most = (_MOST * clusters.traffic.sum(axis=1)[self.small]).clip(min=HUB_LINKS)
        introduces: Mask = self.neighbours & (clusters.sizes[self.small] == 1) & (self._up >= most)
        return introduces
