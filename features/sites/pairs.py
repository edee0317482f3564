"""A score for whether two clusters of pages are parts of one site, as a sum of a few signals."""

from collections.abc import Sequence

import numpy as np

from sitevec.features.sites.clusters import HUB_LINKS, RELIABLE, Clusters, Shares
from sitevec.features.sites.traits import SITE_NAME, Indices, Mask

# The points of each signal, which is a method of `Pairs` with values from 0 to 1.
WEIGHTS = {
    "template": 4,
    "menu": 3,
    "navigation": 4,
    "links": 4,
    "near": 1,
    "plain_link": 1,
    "citations": 8,
    "mirror": 8,
    "other_name": -5,
    "other_words": -2,
    "other_style": -3,
    "own_hub": -3,
}
# Sure merges come first, so that the doubtful ones are judged by whole templates and menus.
SURE, LIKELY = 6, 3
# These groups say more about a page's subject than about its site.
_TOPICAL_GROUPS = ("body", "anchor", "url")
_TOPICAL_WEIGHT = 0.25
_SAME = 0.8  # the fit from which a group counts as the same in two templates
_SIMILAR = 0.5  # the fit from which it counts as similar
_DIFFERENT = 0.2  # the fit below which it counts as different
_MOST_PAGES = 0.6  # the share of a cluster's pages
_COMMON_CITATIONS = 0.05  # the share of what the small cluster cites
_SECTION_PAGES = 25  # a larger cluster needs more than a link or two to join another


def mean_fit(fit: Shares, groups: Sequence[str]) -> Shares:
    """The mean fit over the groups that have a template; 0 if none has."""
    weights = np.where(np.isin(groups, _TOPICAL_GROUPS), _TOPICAL_WEIGHT, 1) * ~np.isnan(fit)
    mean: Shares = np.nansum(fit * weights, axis=1) / weights.sum(axis=1).clip(min=1e-9)
    return mean


class Pairs:
    """Pairs of a `small` cluster and a `large` one. Each signal is an array over the pairs.

    A fit is NaN where there is no template to fit, so that every comparison with it is false.
    """

    def __init__(self, clusters: Clusters, small: Indices, large: Indices) -> None:
        self.small, self.large = small, large
        self._clusters, self._groups = clusters, clusters.traits.groups
        self._fit = clusters.fit(clusters.terms, small, large)
        self._back_fit = clusters.fit(clusters.terms, large, small)
        self._links = clusters.link_counts[small, large] + clusters.link_counts[large, small]
        self._reliable = clusters.sizes[large] >= RELIABLE
        tree = clusters.tree
        self._same_domain = clusters.meet(tree.domains, small, tree.domains, large)
        self._rooted = clusters.has(tree.root_depths > 0)
        self._signals = {name: getattr(self, name)() for name in WEIGHTS}
        points = sum(weight * self._signals[name] for name, weight in WEIGHTS.items())
        below = self._lies_below(small, large) | self._lies_below(large, small)
        self.scores: Shares = np.maximum(points * self._has_evidence(), LIKELY * below)

    def _has_evidence(self) -> Mask:
        """Looking alike is not enough: plain pages all do, and so does one generator's output."""
        clusters, signals, small, large = self._clusters, self._signals, self.small, self.large
        style, script = (np.minimum(*self._fits(g)) >= _SIMILAR for g in ("resource", "script"))
        name = self._fits(SITE_NAME)[0] >= _SIMILAR
        menu_links = (signals["menu"] * np.diff(clusters.menu.indptr)[large]).round()
        linked = self._links > 0
        nearby = signals["near"] & (linked | (menu_links > 0) | name | style | script)
        # Many hosts have a /style.css, so a style sheet alone counts only on one host. Its owners
        # may all use the same, so a folder that is a site by itself must share navigation too.
        theme = style & clusters.meet(clusters.tree.hosts, small, clusters.tree.hosts, large)
        rooted = self._rooted[small] | self._rooted[large]
        theme &= ~rooted | (menu_links > 1) | self._most_link(small, large)
        design = linked & (theme | (name & (style | self._reliable)))
        long_menu = self._reliable & (menu_links >= HUB_LINKS)
        mutual = self._most_link(small, large, 2) & self._most_link(large, small, 2)
        alike = signals["mirror"] | signals["citations"]
        found: Mask = nearby | design | long_menu | mutual | alike
        return found

    def template(self) -> Shares:
        """How much of the large cluster's template the small one carries."""
        return mean_fit(self._fit, self._groups)

    def menu(self) -> Shares:
        """How much of the large cluster's menu the small one carries."""
        return self._clusters.menu_fit(self.small, self.large)

    def navigation(self) -> Mask:
        """Most pages of one link to the other, or a small cluster's hub has a mutual link."""
        clusters, small, large = self._clusters, self.small, self.large
        mutual = clusters.mutual_links[small, large] > 0
        mutual &= clusters.sizes[small] <= _SECTION_PAGES
        found: Mask = mutual | self._most_link(small, large) | self._most_link(large, small)
        return found

    def links(self) -> Shares:
        """The share of all the small cluster's links, in and out, that join it to the large."""
        share: Shares = self._links / self._clusters.degree[self.small].clip(min=1)
        return share

    def near(self) -> Mask:
        """One is in or below a folder of the other's, and no site begins between them."""
        meet, tree = self._clusters.meet, self._clusters.tree
        down = meet(tree.around, self.small, tree.own, self.large)
        return down | meet(tree.own, self.small, tree.around, self.large)

    def plain_link(self) -> Mask:
        """A few pages near by have no style sheet to compare, so a link has to count for more."""
        plain = np.isnan(self._fits("resource")).all(axis=0) & self.near() & (self._links > 0)
        found: Mask = plain & (self._clusters.sizes[self.small] <= _SECTION_PAGES)
        return found

    def citations(self) -> Mask:
        """They look the same, and their texts cite the same other pages of their domain.

        The articles on one subject link to the same few, which then pass for a menu of their own.
        """
        same_style = np.minimum(*self._fits("resource")) >= _SAME
        alike: Mask = self._same_domain & same_style & ~self.other_name() & ~self.other_words()
        alike &= ~(self._rooted[self.small] & self._rooted[self.large])
        cited = self._clusters.cited
        small, large = cited[self.small[alike]], cited[self.large[alike]]
        needed = (_COMMON_CITATIONS * small.sum(axis=1)).clip(min=HUB_LINKS)
        alike[alike] = small.multiply(large).sum(axis=1) >= needed
        return alike

    def mirror(self) -> Mask:
        """They are on two domains, and only their URLs tell their templates apart."""
        differ = np.fmin(self._fit, self._back_fit)[:, np.array(self._groups) != "url"] < 0.9
        found: Mask = ~differ.any(axis=1) & ~self._same_domain & self._reliable
        return found & (self.template() >= _SIMILAR)

    def other_name(self) -> Mask:
        """Their titles name different sites."""
        found: Mask = np.maximum(*self._fits(SITE_NAME)) < _DIFFERENT
        return found

    def other_words(self) -> Mask:
        """Each has words in most titles that the other lacks, and no name settles the matter."""
        unnamed = np.isnan(self._fits(SITE_NAME)).any(axis=0)
        found: Mask = self._reliable & unnamed & (np.maximum(*self._fits("title")) < _SAME)
        return found

    def other_style(self) -> Mask:
        """The small cluster has its own style sheets, and neither the large one's nor its name."""
        style, own_style = self._fits("resource")
        named = self._fits("title")[0] >= _SAME
        return (own_style < _DIFFERENT) & ~(style >= _DIFFERENT) & ~named

    def own_hub(self) -> Mask:
        """The small cluster's menu leads to pages of its own, as a whole site's does."""
        return self._clusters.has_hubs[self.small]

    def _fits(self, group: str) -> tuple[Shares, Shares]:
        place = self._groups.index(group)
        return self._fit[:, place], self._back_fit[:, place]

    def _most_link(self, one: Indices, other: Indices, fewest: int = HUB_LINKS) -> Mask:
        needed = (_MOST_PAGES * self._clusters.sizes[one]).clip(min=fewest)
        found: Mask = self._clusters.referrers[one, other] >= needed
        return found

    def _lies_below(self, part: Indices, whole: Indices) -> Mask:
        """The part lies in the whole's folder and is reached only from it."""
        clusters, tree, counts = self._clusters, self._clusters.tree, self._clusters.link_counts
        only = counts[whole, part] == (counts.sum(axis=0) - counts.diagonal())[part]
        # Pages that make no site by themselves may be linked from elsewhere too.
        loose = ~(clusters.has_hubs | self._rooted)[part]
        same_name = ~self._signals["other_name"]
        entered = (clusters.has(tree.is_entry) | (clusters.sizes == 1))[part]
        under = clusters.meet(tree.above, part, tree.own, whole) & (same_name | entered)
        beside = clusters.meet(tree.own, part, tree.entries, whole) & same_name
        found: Mask = (counts[whole, part] > 0) & ((under & only) | ((under | beside) & loose))
        return found
