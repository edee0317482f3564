"""Decide if a page is in a site: by the site's template if it fits, else by clustering."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from sitevec.crawler.focus.site.members import Member, Referrers, SiteMembers
from sitevec.crawler.frontier.plan import FetchedPage, PageScore
from sitevec.features.base.graphs import merge_labels
from sitevec.features.base.urls import host_of
from sitevec.features.extraction import Features
from sitevec.features.page.document import Page
from sitevec.features.sites.folders import FolderTree, is_beside
from sitevec.features.sites.merging import merge_rounds
from sitevec.features.sites.sketches import LINK, SiteTemplate, Sketch, hash_terms, traits_of
from sitevec.features.sites.traits import domain_key
from sitevec.features.store.database import Database

Terms = NDArray[np.uint32]

_SAMPLE_PAGES = 40  # a site is represented by its first pages
# A template is made anew at these sizes. With fewer pages, it would be mostly chance.
_TEMPLATE_PAGES = 3, 5, 8, 16, _SAMPLE_PAGES
_MAX_NEIGHBOURS = 64  # further members that uncertain pages link to, or are linked from
_CACHED_TEMPLATES = 2000


class SiteStrategy:
    batch_size = 32

    def __init__(self, db: Database) -> None:
        self._db = db
        self._members = SiteMembers(db)
        self._templates: dict[int, tuple[int, SiteTemplate | None]] = {}  # with their sizes

    def observe(self, page: Page, features: Features) -> Terms:
        return hash_terms(features)

    def score_pages(self, pages: Sequence[FetchedPage[Terms]]) -> list[PageScore]:
        referrers = self._members.referrers([page.key for page in pages])
        # A seed that is a sitemap has no features, so the first page that it lists acts as one.
        needs_seed = not any(page.is_seed for page in pages) and self._members.will_be_first()
        members: list[Member] = []
        uncertain: list[Sketch] = []
        for page in pages:
            sketch = Sketch.of(page.key, page.url, page.evidence, page.links)
            if page.is_seed or (needs_seed and not members):
                members.append(Member(page.key, sketch))
            elif (site := self._matching_site(sketch, referrers)) is not None:
                members.append(Member(site, sketch))
            else:
                uncertain.append(sketch)
        self._members.add(members)
        if uncertain:
            accepted = self._cluster(uncertain, referrers)
            self._members.add(accepted)
            members += accepted
        inside = {member.sketch.key: member for member in members}
        plain = {key: member.site for key, member in inside.items() if member.sketch.is_plain}
        self._drop_stray_links([(page, plain[page.key]) for page in pages if page.key in plain])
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
        self._members.write_links()

    def reset(self) -> None:
        self._members.clear()
        self._templates.clear()

    def clear_cache(self) -> None:
        self._members.clear_cache()
        self._templates.clear()

    def _drop_stray_links(self, pages: list[tuple[FetchedPage[Terms], int]]) -> None:
        """Take plain pages' links out of their seeds' folders off the lists that are followed.

        Only a menu could make their targets members, so each waits until a second page has it.
        """
        sites = {site for _, site in pages}
        seeds = {m.sketch.key: m.sketch.url for m in self._members.members(sites, len(sites))}
        strays = [
            (page, url, key)
            for page, site in pages
            for url, key in page.links.items()
            if site in seeds and is_beside(url, seeds[site])
        ]
        keys = {key for _, _, key in strays}
        # Or two workers that have the same new link would each take theirs for the first.
        self._db.lock(keys - self._members.stored_referrers(keys).keys())
        referrers = self._members.referrers(keys)
        for page, url, key in strays:
            if key in referrers and referrers[key][0] == page.key:
                del page.links[url]

    def _matching_site(self, sketch: Sketch, referrers: Referrers) -> int | None:
        for site in self._likely_sites(sketch, referrers):
            if (template := self._template(site)) and template.matches(sketch):
                return site
        return None

    def _likely_sites(self, sketch: Sketch, referrers: Referrers) -> Iterator[int]:
        """The site that linked to a page, and the first on its domain."""
        _, linking = referrers.get(sketch.key, (None, None))
        if linking is not None:
            yield linking
        if (first := self._members.first_site_on(sketch.domain)) not in (None, linking):
            yield first

    def _template(self, site: int) -> SiteTemplate | None:
        used, template = self._templates.get(site, (0, None))
        if used < _SAMPLE_PAGES:
            count = self._members.count(site, _SAMPLE_PAGES)
            if sizes := [size for size in _TEMPLATE_PAGES if used < size <= count]:
                sample = [each.sketch for each in self._members.first_members(site, sizes[-1])]
                template = SiteTemplate.of(sample)
                template = template if template.tells_site(sample) else None
                if len(self._templates) == _CACHED_TEMPLATES:
                    self._templates.clear()
                self._templates[site] = sizes[-1], template
        return template

    def _cluster(self, uncertain: list[Sketch], referrers: Referrers) -> list[Member]:
        """Cluster the uncertain pages with nearby members, and return those that join a site."""
        context = self._context(uncertain, referrers)
        if not context:
            return []
        sites = np.unique([member.site for member in context], return_inverse=True)[1]
        start = np.r_[sites, sites.max() + 1 + np.arange(len(uncertain))]
        sketches = [member.sketch for member in context] + uncertain
        traits, shared = traits_of(sketches), self._members.shared_folders()
        seeds = [row for row, member in enumerate(context) if member.sketch.key == member.site]
        tree = FolderTree(traits, seeds, shared)
        self._members.add_shared_folders(tree.shared - shared)
        # Pages start in one cluster if they are of one site, or in a folder that is one.
        roots = tree.labels()
        start = merge_labels(start, start, start[np.unique(roots, return_index=True)[1]][roots])
        joined: dict[int, int] = {}  # the site, by the page's key
        for labels in merge_rounds(traits, tree, start):
            clusters: dict[int, list[Member]] = {}
            for label, member in zip(labels.tolist(), context, strict=False):
                clusters.setdefault(label, []).append(member)
            for label, sketch in zip(labels[len(context) :].tolist(), uncertain, strict=True):
                if sketch.key not in joined and label in clusters:
                    joined[sketch.key] = self._site_for(sketch, clusters[label], referrers)
            # Further rounds could only merge sites with each other.
            if len(joined) == len(uncertain):
                break
        return [Member(joined[sketch.key], sketch) for sketch in uncertain if sketch.key in joined]

    def _site_for(self, sketch: Sketch, cluster: list[Member], referrers: Referrers) -> int:
        """The site of a page that joined these members. One on its own domain comes first.

        Sites that look alike fall into one cluster. If they took each other's pages, none would
        have a menu, and so no page would match a template.
        """
        nearby = [member for member in cluster if member.sketch.domain == sketch.domain]
        if not nearby and (site := self._members.first_site_on(sketch.domain)) is not None:
            return site
        sites = [member.site for member in nearby or cluster]
        _, linking = referrers.get(sketch.key, (None, sites[0]))
        return linking if linking in sites else sites[0]

    def _context(self, uncertain: list[Sketch], referrers: Referrers) -> list[Member]:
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
