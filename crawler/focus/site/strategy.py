"""Judging each page as it arrives: at a glance if it is typical, else as `sites` would."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from sitevec.crawler.focus.site.members import Member, SiteMembers
from sitevec.crawler.frontier.strategy import FetchedPage, PageScore
from sitevec.features.analysis.merging import group_pages
from sitevec.features.analysis.sketches import LINK, Sketch, Template, hash_terms, traits_of
from sitevec.features.analysis.traits import home_of
from sitevec.features.base.urls import host_of
from sitevec.features.extraction import Features
from sitevec.features.html.page import Page
from sitevec.features.store.database import Database

Terms = NDArray[np.uint32]

_FOUNDERS = 40  # the pages that stand for a site
_FEWEST_FOUNDERS = 8  # with fewer, a template is mostly chance
_WITNESSES = 64  # further members that doubtful pages link to, or are linked from
_CACHED_TEMPLATES = 2000


class SiteStrategy:
    batch_size = 32

    def __init__(self, db: Database) -> None:
        self._roll = SiteMembers(db)
        self._templates: dict[int, Template] = {}

    def observe(self, page: Page, features: Features) -> Terms:
        return hash_terms(features)

    def score_pages(self, sightings: Sequence[FetchedPage[Terms]]) -> list[PageScore]:
        referrers = self._roll.referrers(each.key for each in sightings)
        sites = {site for _, site in referrers.values()}
        templates = {site: self._template(site) for site in sites}
        # A seed that is a sitemap has no look, so the first page that it lists stands in.
        unfounded = not any(each.is_seed for each in sightings) and self._roll.is_empty()
        members: list[Member] = []
        doubtful: list[Sketch] = []
        for each in sightings:
            sketch = Sketch.of(each.key, each.url, each.evidence, each.links)
            _, site = referrers.get(each.key, (0, 0))
            if each.is_seed or (unfounded and not members):
                members.append(Member(each.key, sketch))
            elif (template := templates.get(site)) and template.plainly_fits(sketch):
                members.append(Member(site, sketch))
            else:
                doubtful.append(sketch)
        self._roll.admit(members)
        if doubtful:
            cleared = self._review(doubtful, referrers)
            self._roll.admit(cleared)
            members += cleared
        inside = {member.sketch.key for member in members}
        return [
            PageScore(promise=_promise(each)) if each.key in inside else PageScore(outside=True)
            for each in sightings
        ]

    def redirect(self, key: int, target_key: int) -> None:
        self._roll.redirect(key, target_key)

    def rerank(self) -> None:
        """Nothing is left to do: `score_pages` writes what it learns."""

    def reset(self) -> None:
        self._roll.clear()
        self._templates.clear()

    def clear_cache(self) -> None:
        self._roll.clear_cache()
        self._templates.clear()

    def _template(self, site: int) -> Template | None:
        if site in self._templates:
            return self._templates[site]
        founders = self._roll.founders(site, _FOUNDERS)
        if len(founders) < _FEWEST_FOUNDERS:
            return None
        template = Template.of([member.sketch for member in founders])
        if len(founders) == _FOUNDERS:
            if len(self._templates) == _CACHED_TEMPLATES:
                self._templates.clear()
            self._templates[site] = template
        return template

    def _review(
        self, doubtful: list[Sketch], referrers: Mapping[int, tuple[int, int]]
    ) -> list[Member]:
        """Group the doubtful pages with the members around them, and see which ones stick."""
        context = self._context(doubtful, referrers)
        if not context:
            return []
        sites = np.unique([member.site for member in context], return_inverse=True)[1]
        start = np.r_[sites, sites.max() + 1 + np.arange(len(doubtful))]
        sketches = [member.sketch for member in context] + doubtful
        labels = group_pages(traits_of(sketches), start).tolist()
        site_of = {label: member.site for label, member in zip(labels, context, strict=False)}
        return [
            Member(site_of[label], sketch)
            for label, sketch in zip(labels[len(context) :], doubtful, strict=True)
            if label in site_of
        ]

    def _context(
        self, doubtful: list[Sketch], referrers: Mapping[int, tuple[int, int]]
    ) -> list[Member]:
        """The members that doubtful pages are linked with, and the founders of their sites."""
        roll = self._roll
        linked: dict[int, list[int]] = {}
        for sketch in doubtful:
            if sketch.key in referrers:
                linked.setdefault(referrers[sketch.key][0], []).append(sketch.key)
        targets = (key for sketch in doubtful for key in sketch.all_links())
        witnesses = roll.members([*linked, *targets], len(linked) + _WITNESSES)
        sites = {member.site for member in witnesses}
        sites |= {site for s in doubtful if (site := roll.first_site_on(s.home)) is not None}
        founders = [member for site in sorted(sites) for member in roll.founders(site, _FOUNDERS)]
        context = {member.sketch.key: member for member in founders + witnesses}
        # A referrer knew a page by the URL before its redirect.
        for key, keys in linked.items():
            site, sketch = context[key].site, context[key].sketch
            far_links = np.r_[sketch.far_links, np.array(keys, LINK)]
            context[key] = Member(site, replace(sketch, far_links=far_links))
        return list(context.values())


def _promise(sighting: FetchedPage[Terms]) -> dict[int, float]:
    """The nearer a link stays, the likelier it leads to a member."""
    host, home = host_of(sighting.url), home_of(sighting.url)
    return {
        key: 1.0 if host_of(url) == host else 0.7 if home_of(url) == home else 0.3
        for url, key in sighting.links.items()
    }
