"""The evidence that two clusters of pages are parts of one site."""

from collections.abc import Sequence

import numpy as np

from sitevec.features.sites.clusters import HUB_LINKS, Clusters, Shares
from sitevec.features.sites.traits import SITE_NAME, Indices, Mask

# These say more about a page's subject than about its site.
_TOPICAL_GROUPS = ("body", "anchor", "url")
_TOPICAL_WEIGHT = 0.25
_FEW, _LITTLE, _SOME, _HALF, _MOST, _NEARLY_ALL = 0.05, 0.2, 0.33, 0.5, 0.6, 0.8
RELIABLE = 3  # pages; with fewer, much of a template is chance
_SECTION = 25  # pages; a larger cluster needs more than one mutual link to join another


def mean_fit(fit: Shares, groups: Sequence[str]) -> Shares:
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
        self._fit = clusters.fit(clusters.terms, small, large)
        self._back_fit = clusters.fit(clusters.terms, large, small)
        self._up = clusters.link_counts[small, large]
        self._down = clusters.link_counts[large, small]
        self._reliable = clusters.sizes[large] >= RELIABLE
        # How much of the large cluster's template, and of its menu, the small one carries.
        self.similarity = mean_fit(self._fit, self._groups)
        self.menu = clusters.menu_fit(small, large)
        # The share of all the small cluster's links, in and out, that join it to the large.
        self.link_share = (self._up + self._down) / clusters.degree[small].clip(min=1)
        tree, domains = clusters.tree, clusters.traits.domains
        self.same_domain = clusters.meet(domains, small, domains, large)
        self.near = clusters.meet(tree.around, small, tree.own, large)
        self.near |= clusters.meet(tree.own, small, tree.around, large)
        self.same_style = np.minimum(*self._fits("resource")) >= _HALF
        same_name = self._reliable & (self._fits(SITE_NAME)[0] >= _HALF)
        long_menu = self._reliable & (self.menu * np.diff(clusters.menu.indptr)[large] >= HUB_LINKS)
        linked = self._up + self._down > 0
        most = (_MOST * clusters.sizes).clip(min=2)
        woven = clusters.referrers[small, large] >= most[small]
        woven &= clusters.referrers[large, small] >= most[large]
        self.woven = woven
        self.same_design = ((self.same_style | same_name) & linked) | long_menu | woven
        self.other_name = np.maximum(*self._fits(SITE_NAME)) < _LITTLE
        self.other_titles = self.other_name | self._other_title_words()
        self.other_style = self._other_style()
        # The stricter test that clusters on different domains must pass.
        mismatch = self.other_titles | (self._reliable & (self._fits("title")[0] < _NEARLY_ALL))
        self.very_similar = (self.similarity >= _HALF) & ~mismatch

    def affinity(self) -> Shares:
        """A score by which a cluster chooses among those that it may join."""
        both_similar = np.minimum(self.similarity, mean_fit(self._back_fit, self._groups))
        both_menu = np.minimum(self.menu, self._clusters.menu_fit(self.large, self.small))
        affinity: Shares = self.similarity + both_similar + (both_menu + self.link_share) / 2
        return affinity

    def connected(self) -> Mask:
        """Navigation joins them, and their templates are similar."""
        joins_hub = (self.menu > 0) & self._clusters.has_hubs[self.large] & self.very_similar
        shares_menu = (self.menu >= _MOST) & (self._reliable | ~self.other_titles)
        linked = shares_menu | joins_hub | (self._navigable() & ~self.other_titles)
        alike = (self.same_domain & (self.similarity >= _SOME)) | self.very_similar
        alike &= self.near | self.same_design
        connected: Mask = self._mirrors() | (self.woven & (self.similarity >= _SOME) & ~self.other_name & ~self.other_style) | (linked & alike & ~self.other_style)
        return connected

    def connected_or_orphan(self) -> Mask:
        """An orphan is a cluster without hubs. It may join another on weaker evidence."""
        evidence = self._mostly_linked() | self._resembles() | self._front_page()
        orphan: Mask = evidence & ~self._clusters.has_hubs[self.small]
        below = self._below(self.small, self.large) | self._below(self.large, self.small)
        weak = orphan & (self.near | (self.same_design & self.same_style & self.very_similar))
        return self.connected() | weak | below | self._subjects_of_one_site()

    def _below(self, part: Indices, whole: Indices) -> Mask:
        """One lies in the other's folder and is reached only from it. It may have any design."""
        clusters, tree = self._clusters, self._clusters.tree
        counts = clusters.link_counts
        links = counts[whole, part]
        only = links == (counts.sum(axis=0) - counts.diagonal())[part]
        loose = ~clusters.has_hubs[part] & (np.bincount(clusters.labels, tree.root_depths) == 0)[part]
        inside = clusters.meet(tree.above, part, tree.own, whole) & (only | loose)
        entries = tree.own.multiply(tree.is_entry[:, None]).tocsr()
        beside = clusters.meet(tree.own, part, entries, whole) & loose & ~self.other_name
        below: Mask = (links > 0) & (inside | beside)
        return below

    def _fits(self, group: str) -> tuple[Shares, Shares]:
        place = self._groups.index(group)
        return self._fit[:, place], self._back_fit[:, place]

    def _other_title_words(self) -> Mask:
        """Each has title words that the other lacks, and no name or close linking outweighs it."""
        differ = np.maximum(*self._fits("title")) < _NEARLY_ALL
        same_name = np.maximum(*self._fits(SITE_NAME)) >= _SOME
        close = (self.link_share >= _SOME) & (self._clusters.sizes[self.small] >= RELIABLE)
        other_words: Mask = self._reliable & differ & ~same_name & ~close
        return other_words

    def _other_style(self) -> Mask:
        """The small cluster has its own style sheets, and neither the large one's nor its name."""
        style, own_style = self._fits("resource")
        named = self._fits("title")[0] >= _NEARLY_ALL
        return (own_style < _LITTLE) & ~(style >= _LITTLE) & ~named

    def _mirrors(self) -> Mask:
        """No group tells their templates apart, as with a site and its mirror."""
        differ = np.fmin(self._fit, self._back_fit) < 0.9
        same_look = ~differ[:, ~np.isin(self._groups, _TOPICAL_GROUPS)].any(axis=1)
        same_text = self._reliable & ~differ[:, self._groups.index("body")] & ~self.same_domain
        mirrors: Mask = same_look & (self.near | same_text) & (self.similarity > _HALF)
        return mirrors

    def _navigable(self) -> Mask:
        """Most pages of one link to the other, or a small cluster's hub has a mutual link."""
        clusters, small, large = self._clusters, self.small, self.large
        most = (_MOST * clusters.sizes).clip(min=HUB_LINKS)
        up = clusters.referrers[small, large] >= most[small]
        down = clusters.referrers[large, small] >= most[large]
        mutual = (clusters.mutual_links[small, large] > 0) & (clusters.sizes[small] <= _SECTION)
        navigable: Mask = up | down | mutual
        return navigable

    def _mostly_linked(self) -> Mask:
        """Most of the small cluster's links involve the large, and few lead elsewhere."""
        outlinks = self._clusters.outlinks[self.small]
        inward = (self.link_share >= _HALF) & (self._up >= _HALF * outlinks)
        separate = (self.other_style | self.other_name) & ((self._up == 0) | ~self._reliable)
        mostly_linked: Mask = inward & (self.same_domain | self.very_similar) & ~separate
        return mostly_linked

    def _resembles(self) -> Mask:
        """The small cluster has a similar template, and no menu but the large one's."""
        clusters, linked = self._clusters, self._up + self._down > 0
        # Unstyled HTML, or one or two pages, have no template to compare, so links decide.
        plain = np.isnan(self._fits("resource")).all(axis=0) & linked
        plain &= clusters.sizes[self.small] <= _SECTION
        mutual = (self._up > 0) & (self._down > 0) & ~self._reliable
        nearby = self.same_domain & ((self.similarity >= _SOME) | plain | mutual)
        alike = (nearby | (linked & self.very_similar)) & ~self.other_titles & ~self.other_style
        no_conflict = ~clusters.has_hubs[self.large] | (clusters.outlinks[self.small] == 0)
        resembles: Mask = alike & (no_conflict | (self.menu >= _LITTLE))
        return resembles

    def _subjects_of_one_site(self) -> Mask:
        """They look the same, and their texts cite the same other pages of their domain.

        The articles on one subject link to the same few, which then pass for a menu of their own.
        """
        same_style = np.minimum(*self._fits("resource")) >= _NEARLY_ALL
        alike: Mask = self.same_domain & same_style & ~self.other_titles
        cited = self._clusters.cited
        small, large = cited[self.small[alike]], cited[self.large[alike]]
        common = small.multiply(large).sum(axis=1)
        alike[alike] = common >= (_FEW * small.sum(axis=1)).clip(min=HUB_LINKS)
        return alike

    def _front_page(self) -> Mask:
        """A single page whose links lead into the large cluster. It may have any design."""
        clusters = self._clusters
        most = (_MOST * clusters.link_counts.sum(axis=1)[self.small]).clip(min=HUB_LINKS)
        front_page: Mask = self.same_domain & (clusters.sizes[self.small] == 1) & (self._up >= most)
        return front_page
