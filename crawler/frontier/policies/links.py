"""Letting links into the frontier: scope, repeats, depth and traps."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from sitevec.crawler.config.arguments import Revisit
from sitevec.crawler.frontier.batch import FrontierBatch
from sitevec.crawler.frontier.leases import SEED_RANK, Candidate, Lease, Stored
from sitevec.crawler.frontier.plan import Plan
from sitevec.crawler.frontier.policies import patterns, profiles
from sitevec.crawler.frontier.policies.traps import TrapDetector, too_long, trap_in
from sitevec.crawler.frontier.tables import seed_table, url_table
from sitevec.features.base.urls import canonical, host_of, url_key
from sitevec.features.store import causes
from sitevec.features.store.causes import Cause
from sitevec.features.store.database import Database
from sitevec.features.store.known import stored_keys
from sitevec.features.store.pages import stored_links
from sitevec.features.store.urls import Result

_CACHED_URLS = 150_000
_NOT_DUE = -1  # the depth given to a page that is not due, so that no link queues it
# A colon marks pages about files, such as /wiki/File:Map.png.
_FILE = re.compile(
    r"/[^/:?]*\.(?:7z|apk|avi|avif|bmp|bz2|deb|dmg|docx?|epub|exe|flac|gif|ico|iso|jpe?g|m4[av]|mkv"
    r"|mov|mp[34]|msi|ogg|pdf|png|pptx?|rar|rpm|svg|tar(?:\.gz)?|tgz|tiff?|wav|web[mp]|whl|woff2?"
    r"|xlsx?|xz|zip)$",
    re.IGNORECASE,
)
_LOGOUT = re.compile(
    r"(?:[/=:?_]|%3A)(?:user)?(?:(?:log|sign)[-_]?(?:out|off)|abmelden|deconnexion)"
    r"(?:\.\w+)?/?(?:$|[?&=])",
    re.IGNORECASE,
)


@dataclass(slots=True)
class Outlinks:
    """The in-scope links of one page, sitemap or feed."""

    source: Lease
    links: dict[str, int]
    page: Stored | None = None
    scores: dict[int, float] | None = None  # by key, from the crawl strategy
    may_trap: bool = False
    is_detour: bool = False  # whether the source is no page of its own, but noindex or a copy
    sitemaps: int = 0  # NAMED or GUESSED, if the links are sitemaps or feeds


class LinkFilter:
    def __init__(self, db: Database, plan: Plan) -> None:
        self._db = db
        self._plan = plan
        self._traps = TrapDetector(db)
        self._max_depth = plan.arguments.max_depth
        self._last_landing = 0
        # Most links repeat on every page, so we cache their keys (None if out of scope) and depths.
        self._keys: dict[str, int | None] = {}
        self._depths: dict[int, int] = {}

    def clear_cache(self) -> None:
        self._last_landing = 0  # The id of one that was rolled back may be used again.
        self._clear_urls()

    def _clear_urls(self) -> None:
        self._keys.clear()
        self._depths.clear()
        self._traps = TrapDetector(self._db)

    def refresh_scope(self) -> None:
        """Take in the seeds' redirects, which any worker may have found."""
        if landings := seed_table.landings(self._db, after=self._last_landing):
            self._plan.scope.widen(landings.values())
            self._last_landing = max(landings)
            self._keys.clear()
        if len(self._keys) > _CACHED_URLS:
            self._clear_urls()

    def in_scope(self, urls: Iterable[str]) -> dict[str, int]:
        keys, links = self._keys, {}
        for url in urls:
            if url not in keys:
                keys[url] = url_key(url) if self._plan.scope.contains(url) else None
            if (key := keys[url]) is not None:
                links[url] = key
        return links

    def stored_outlinks(self, pages: Sequence[Lease]) -> list[Outlinks]:
        found = stored_links(self._db, [page.key for page in pages])
        return list(map(Outlinks, pages, map(self.in_scope, found)))

    def add_url(self, batch: FrontierBatch, url: str) -> bool:
        if is_new := not url_table.depths(self._db, [key := url_key(url)]):
            skipped = self.why_skipped(url, 1)
            batch.add([Candidate(key, url, host_of(url), 1, rank=SEED_RANK, skipped=skipped)])
        return is_new

    def admit(self, batch: FrontierBatch, found: Sequence[Outlinks]) -> None:
        """Queue the links that are new."""
        while found:
            self._look_up({k for f in found for k in f.links.values() if k not in self._depths})
            candidates: list[Candidate] = []
            nearer: dict[int, int] = {}
            for outlinks in found:
                # A sitemap adds no depth: what it lists is as near as what a page links to.
                depth, new = outlinks.source.depth + (not outlinks.sitemaps), {}
                for url, key in self._wanted(batch, outlinks, depth).items():
                    if key not in self._depths:
                        self._depths[key], new[url] = depth, key
                    elif self._max_depth is not None and depth < self._depths[key]:
                        self._depths[key] = nearer[key] = depth
                if new:
                    candidates += self._candidates(outlinks, new, depth)
            batch.add(candidates)
            # A done page that turned out to lie nearer brings its own links nearer too.
            found = self._bring_all_nearer(batch, nearer)
        self._traps.write_counts()

    def _wanted(self, batch: FrontierBatch, outlinks: Outlinks, depth: int) -> dict[str, int]:
        """Under a cap for each seed, only a page's best new links are worth recording."""
        if outlinks.sitemaps or not self._plan.max_pages_per_seed:
            return outlinks.links
        source, links, page = outlinks.source, outlinks.links, outlinks.page

        def is_new(url: str) -> bool:
            return links[url] not in self._depths and not self.why_skipped(url, depth)

        known = page.anchors if page else {}, outlinks.scores or {}
        return profiles.shortlist(batch, source, links, is_new, *known)

    def _look_up(self, keys: set[int]) -> None:
        if self._plan.arguments.revisit is Revisit.DUE:
            self._depths |= dict.fromkeys(stored_keys(self._db, keys), _NOT_DUE)
        self._depths |= url_table.depths(self._db, keys)

    def _candidates(self, outlinks: Outlinks, new: dict[str, int], depth: int) -> list[Candidate]:
        source, trapped = outlinks.source, {}
        if outlinks.may_trap and self._plan.avoids_traps:
            trapped = self._traps.among(source.url, outlinks.page, list(new))
        if self._plan.avoids_traps:
            patterns.mark_views(self._db, source.url, new, is_detour=outlinks.is_detour)
        candidates = []
        for url, key in new.items():
            # Of two spellings, ask for the one without tracking parameters, if the page has it.
            if "?" in url and (clean := canonical(url)) in outlinks.links:
                url = min(url, clean, key=len)
            candidate = Candidate(key, url, host_of(url), depth, source.seed, source.network)
            candidate.skipped = trapped.get(url) or self.why_skipped(url, depth)
            candidate.source = source.key if outlinks.is_detour else None
            if outlinks.sitemaps:
                candidate.is_sitemap, candidate.hops = outlinks.sitemaps, source.hops + 1
            elif self._plan.max_pages_per_seed:
                candidate.skipped = candidate.skipped or causes.PAST_SEED_LIMIT
            if self._plan.strategy:
                candidate.rank = -(outlinks.scores or {}).get(key, 0.0)
            candidates.append(candidate)
        return candidates

    def why_skipped(self, url: str, depth: int) -> Cause | None:
        """Why a URL that is in scope is still not fetched."""
        if cause := too_long(url) or (self._plan.avoids_traps and trap_in(url)):
            return cause
        if self._plan.has_session and _LOGOUT.search(url):
            return causes.LOGOUT
        # Only a download would tell for sure, but on a host with a delay that takes a page's time.
        is_file = "?" not in url and _FILE.match(url, url.rfind("/"))
        is_wanted = self._plan.arguments.pdf and url[-4:].lower() == ".pdf"
        if is_file and not is_wanted and self._plan.politeness.pace(host_of(url), 0).delay:
            return causes.NOT_A_PAGE
        return causes.TOO_DEEP if self._max_depth is not None and depth > self._max_depth else None

    def bring_nearer(self, batch: FrontierBatch, key: int, depth: int) -> list[Outlinks]:
        """Record a shorter way to a URL, so that `max_depth` does not depend on timing."""
        if (row := url_table.lower_depth(self._db, key, depth)) is None:
            batch.add_shortcut(key, depth)
        if row is None or self._max_depth is None:
            return []
        row_id, url, host, result, code, target = row
        # The links of a noindex page are not stored, so it is fetched again.
        for cause, reach in (causes.TOO_DEEP, depth), (causes.NOINDEX, depth + 1):
            if Cause(code) == cause and reach <= self._max_depth:
                batch.requeue(row_id, host)
                batch.tally(Result.SKIPPED, cause, url, -1)
        if result == Result.REDIRECT:
            return self.bring_nearer(batch, url_key(target), depth)
        pages = url_table.followed_pages(self._db, key) if result == Result.PAGE else []
        return self.stored_outlinks(pages)

    def take_shortcuts(self, batch: FrontierBatch) -> bool:
        """Record the shorter ways that earlier transactions could not. False if there are none."""
        nearer = url_table.take_shortcuts(self._db)
        self.admit(batch, self._bring_all_nearer(batch, nearer))
        return bool(nearer)

    def _bring_all_nearer(self, batch: FrontierBatch, depths: dict[int, int]) -> list[Outlinks]:
        return [each for key in depths for each in self.bring_nearer(batch, key, depths[key])]
