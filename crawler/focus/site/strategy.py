"""Decide if a page is in a site: by the site's template if it fits, else by clustering."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from sitevec.crawler.focus.site.members import Member, SiteMembers
from sitevec.crawler.frontier.strategy import FetchedPage, PageScore
from sitevec.features.base.urls import host_of
from sitevec.features.extraction import Features
from sitevec.features.html.page import Page
from sitevec.features.sites.merging import group_pages
from sitevec.features.sites.sketches import LINK, Sketch, Template, hash_terms, traits_of
from sitevec.features.sites.traits import domain_key
from sitevec.features.store.database import Database

Terms = NDArray[np.uint32]

_SAMPLE_PAGES = 40  # a site is represented by its first pages
_MIN_SAMPLE_PAGES = 8  # with fewer, a template is mostly rng
_MAX_NEIGHBOURS = 64  # further members that uncertain pages link to, or are linked from
_CACHED_TEMPLATES = 2000


class SiteStrategy:
    batch_size = 32

    def __init__(self, db: Database) -> None:
        self._members = SiteMembers(db)
        self._templates: dict[int, Template] = {}

    def observe(self, page: Page, features: Features) -> Terms:
        return hash_terms(features)

    def score_pages(self, pages: Sequence[FetchedPage[Terms]]) -> list[PageScore]:
        referrers = self._members.referrers(page.key for page in pages)
        sites = {site for _, site in referrers.values()}
        templates = {site: self._template(site) for site in sites}
        # A seed that is a sitemap has no features, so the first page that it lists acts as one.
        needs_seed = not any(page.is_seed for page in pages) and self._members.is_empty()
        members: list[Member] = []
        uncertain: list[Sketch] = []
        for page in pages:
            sketch = Sketch.of(page.key, page.url, page.evidence, page.links)
            _, site = referrers.get(page.key, (0, 0))
            if page.is_seed or (needs_seed and not members):
                members.append(Member(page.key, sketch))
            elif (template := templates.get(site)) and template.matches(sketch):
                members.append(Member(site, sketch))
            else:
                uncertain.append(sketch)
        self._members.add(members)
        if uncertain:
            accepted = self._cluster(uncertain, referrers)
            self._members.add(accepted)
            members += accepted
        inside = {member.sketch.key for member in members}
        return [
            PageScore(link_scores=_link_scores(page))
            if page.key in inside
            else PageScore(outside=True)
            for page in pages
        ]

    def score_urls(self, links: Mapping[str, int]) -> None:
        """A URL alone does not tell its site."""

    def redirect(self, key: int, target_key: int) -> None:
        self._members.redirect(key, target_key)

    def rerank(self) -> None:
        """Nothing is left to do: `score_pages` writes what it learns."""

    def reset(self) -> None:
        self._members.clear()
        self._templates.clear()

    def clear_cache(self) -> None:
        self._members.clear_cache()
        self._templates.clear()

    def _template(self, site: int) -> Template | None:
        if site in self._templates:
            return self._templates[site]
        sample = self._members.first_members(site, _SAMPLE_PAGES)
        if len(sample) < _MIN_SAMPLE_PAGES:
            return None
        template = Template.of([member.sketch for member in sample])
        if len(sample) == _SAMPLE_PAGES:
            if len(self._templates) == _CACHED_TEMPLATES:
                self._templates.clear()
            self._templates[site] = template
        return template

    def _cluster(
        self, uncertain: list[Sketch], referrers: Mapping[int, tuple[int, int]]
    ) -> list[Member]:
        """Cluster the uncertain pages with nearby members, and return those that join a site."""
        context = self._context(uncertain, referrers)
        if not context:
            return []
        sites = np.unique([member.site for member in context], return_inverse=True)[1]
        start = np.r_[sites, sites.max() + 1 + np.arange(len(uncertain))]
        sketches = [member.sketch for member in context] + uncertain
        labels = group_pages(traits_of(sketches), start).tolist()
        site_of = {label: member.site for label, member in zip(labels, context, strict=False)}
        labelled = zip(labels[len(context) :], uncertain, strict=True)
        return [Member(site_of[label], sketch) for label, sketch in labelled if label in site_of]

    def _context(
        self, uncertain: list[Sketch], referrers: Mapping[int, tuple[int, int]]
    ) -> list[Member]:
        """The members that uncertain pages are linked with, and the first pages of their sites."""
        store = self._members
        linked: dict[int, list[int]] = {}
        for sketch in uncertain:
            if sketch.key in referrers:
                linked.setdefault(referrers[sketch.key][0], []).append(sketch.key)
        targets = (key for sketch in uncertain for key in sketch.all_links())
        neighbours = store.members([*linked, *targets], len(linked) + _MAX_NEIGHBOURS)
        sites = {member.site for member in neighbours}
        sites |= {site for s in uncertain if (site := store.first_site_on(s.domain)) is not None}
        sample = [m for site in sorted(sites) for m in store.first_members(site, _SAMPLE_PAGES)]
        context = {member.sketch.key: member for member in sample + neighbours}
        # A referrer may have linked to a URL that redirected, so add a link to the final one.
        for key, keys in linked.items():
            site, sketch = context[key].site, context[key].sketch
            far_links = np.r_[sketch.far_links, np.array(keys, LINK)]
            context[key] = Member(site, replace(sketch, far_links=far_links))
        return list(context.values())


def _link_scores(page: FetchedPage[Terms]) -> dict[int, float]:
    """Links on the same host are likeliest to stay in the site, then those on the same domain."""
    host, domain = host_of(page.url), domain_key(page.url)
    return {
        key: 1.0 if host_of(url) == host else 0.7 if domain_key(url) == domain else 0.3
        for url, key in page.links.items()
    }
