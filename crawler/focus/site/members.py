"""All SQL on which pages belong to which site, and on which member first linked to each URL."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass

import numpy as np

from sitevec.features.sites.sketches import LINK, TERM, Sketch
from sitevec.features.store.database import Database, Row

Referrers = Mapping[int, tuple[int, int]]
"""For each URL, the first member that linked to it, and that member's site."""

_CACHED_LINKS = 200_000
_MEMBERS = "SELECT site, key, url, terms, links, far_links FROM site_members"


@dataclass(frozen=True, slots=True)
class Member:
    site: int  # the key of the seed that it descends from
    sketch: Sketch


class SiteMembers:
    """Every method but `clear_cache` needs a write transaction."""

    def __init__(self, db: Database) -> None:
        self._db = db
        self._known_links: set[int] = set()
        self._new_links: dict[int, tuple[int, int]] = {}  # referrers that are not yet written

    def add(self, members: Collection[Member]) -> None:
        self._db.execute_many(
            "INSERT INTO site_members (site, key, url, home, terms, links, far_links)"
            " VALUES (?, ?, ?, ?, ?, ?, ?) ON CONFLICT (key) DO NOTHING",
            [_row(member) for member in members],
        )
        if len(self._known_links) > _CACHED_LINKS:
            self._known_links.clear()
        for member in members:
            for key in member.sketch.all_links():
                if key not in self._known_links:
                    self._known_links.add(key)
                    self._new_links.setdefault(key, (member.sketch.key, member.site))
        if self._db.is_alone:
            self.write_links()

    def redirect(self, key: int, target_key: int) -> None:
        if referrer := self.referrers([key]).get(key):
            self._new_links.setdefault(target_key, referrer)
        if self._db.is_alone:
            self.write_links()

    def write_links(self) -> None:
        """Beside other transactions this comes last, since one with the same link waits for it."""
        links, self._new_links = self._new_links, {}
        stored = self.stored_referrers(links)
        rows = [(key, *referrer) for key, referrer in links.items() if key not in stored]
        self._db.insert_missing("site_links", "key, referrer, site", rows)

    def referrers(self, keys: Collection[int]) -> Referrers:
        new = {key: self._new_links[key] for key in keys if key in self._new_links}
        return new | self.stored_referrers(keys)

    def stored_referrers(self, keys: Iterable[int]) -> dict[int, tuple[int, int]]:
        rows = self._db.among("SELECT key, referrer, site FROM site_links WHERE key IN (...)", keys)
        return {key: (referrer, site) for key, referrer, site in rows}

    def members(self, keys: Iterable[int], limit: int) -> list[Member]:
        """The first `limit` of these URLs that are members."""
        keys = list(dict.fromkeys(keys))
        known = set(self._db.among("SELECT key FROM site_members WHERE key IN (...)", keys))
        wanted = [key for key in keys if (key,) in known][:limit]
        rows = self._db.among(f"{_MEMBERS} WHERE key IN (...)", wanted)
        return [_member(row) for row in sorted(rows)]

    def first_members(self, site: int, limit: int) -> list[Member]:
        """The members that were added first, and so are nearest to the site's seed."""
        rows = self._db.rows(f"{_MEMBERS} WHERE site = ? ORDER BY id LIMIT ?", site, limit)
        return [_member(row) for row in rows]

    def count(self, site: int, limit: int) -> int:
        """How many members a site has, up to `limit`."""
        sql = "SELECT count(*) FROM (SELECT 1 FROM site_members WHERE site = ? LIMIT ?) AS few"
        return int(self._db.value(sql, site, limit))

    def first_site_on(self, domain: int) -> int | None:
        sql = "SELECT site FROM site_members WHERE home = ? ORDER BY id LIMIT 1"
        site: int | None = self._db.value(sql, domain)
        return site

    def shared_folders(self) -> set[int]:
        return {key for (key,) in self._db.rows("SELECT key FROM shared_folders")}

    def add_shared_folders(self, keys: Iterable[int]) -> None:
        self._db.insert_in_turn("shared_folders", [(key,) for key in keys], "DO NOTHING")

    def will_be_first(self) -> bool:
        """Whether there is no member yet. Only one open transaction at a time is told so."""
        sql = "SELECT 1 FROM site_members LIMIT 1"
        if self._db.rows(sql):
            return False
        self._db.lock([0])
        return not self._db.rows(sql)

    def clear(self) -> None:
        self._db.execute("DELETE FROM site_members")
        self._db.execute("DELETE FROM site_links")
        self._db.execute("DELETE FROM shared_folders")
        self.clear_cache()

    def clear_cache(self) -> None:
        self._known_links.clear()
        self._new_links.clear()


def _row(member: Member) -> Row:
    sketch = member.sketch
    arrays = (sketch.terms, sketch.links, sketch.far_links)
    return (
        member.site,
        sketch.key,
        sketch.url,
        sketch.domain,
        *(array.tobytes() for array in arrays),
    )


def _member(row: Row) -> Member:
    site, key, url, terms, links, far_links = row
    near, far = np.frombuffer(links, LINK), np.frombuffer(far_links, LINK)
    return Member(site, Sketch(key, url, np.frombuffer(terms, TERM), near, far))
