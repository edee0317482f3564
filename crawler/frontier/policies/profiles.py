"""`max_pages_per_seed`: an exact cap, spent on the pages that say most about each site.

A seed's links enter the frontier as skipped. Whenever none of its URLs is under way, the best of
them are queued, as many as it has room for. So the cap needs no check when URLs are leased, and the
choice does not depend on which reply came first. The `prospects` table has each URL's score.
"""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace

from sitevec.crawler.frontier.batch import FrontierBatch
from sitevec.crawler.frontier.leases import Candidate, Lease, Outcome, Redirected
from sitevec.crawler.frontier.policies import lineage
from sitevec.crawler.frontier.tables import prospect_table, seed_table
from sitevec.crawler.frontier.tables.prospect_table import ProspectRow
from sitevec.crawler.frontier.tables.url_table import State
from sitevec.crawler.web.profile import BEST_SECTION, Anchor, Prospect, best, prospects
from sitevec.features.base.batches import batched
from sitevec.features.base.folders import folder_of, is_in_part, part_of
from sitevec.features.base.urls import host_of, url_key
from sitevec.features.store import causes
from sitevec.features.store.known import known_among
from sitevec.features.store.runs import pages_of
from sitevec.features.store.urls import Result

_SPARE = 8  # links of a page that are kept beyond twice the cap, for when some fail
_TOPIC_WEIGHT = 0.7  # A link that is sure to be on the topic comes after About and contact.
_CHOSEN_BEFORE = 2.0  # more than any score
_TOPIC_ROUND = 4  # pages at a time, at least, so that a topic learns from them before the next
_UNDER_WAY = (State.QUEUED, State.LEASED, State.WAITING)


def shortlist(
    batch: FrontierBatch,
    source: Lease,
    links: Mapping[str, int],
    is_new: Callable[[str], bool],
    anchors: Mapping[str, Anchor],
    relevance: Mapping[int, float],
) -> dict[str, int]:
    """Those of a page's new links that its seed may want, which become prospects once added."""
    db, plan = batch.db, batch.plan
    if (seed := seed_table.by_id(db, [source.seed]).get(source.seed)) is None:
        return {}
    part = part_of(seed.url, seed.landing or seed.url)
    own = [url for url in links if plan.scope.is_open or is_in_part(url, part)]
    found = prospects({url: _path(url, part) for url in own}, anchors, _path(source.url, part))
    found = {
        url: _beside_topic(each) if relevance else each
        for url, each in found.items()
        if is_new(url)
    }
    offered = [(each, _TOPIC_WEIGHT * relevance.get(links[url], 0)) for url, each in found.items()]
    urls = list(found)
    chosen = [urls[place] for place in best(offered, (), 2 * plan.max_pages_per_seed + _SPARE)]
    # What lies under another seed is for that seed to find.
    leases = [replace(source, key=links[url], url=url) for url in chosen]
    lineage.settle(db, leases)
    kept = {each.url: each.key for each in leases if each.seed == source.seed}
    for url, key in kept.items():
        row = key, url_key(seed.url), found[url].subject, found[url].score, relevance.get(key, 0.0)
        batch.prospects.setdefault((key, source.seed), row)
    return kept


def _beside_topic(prospect: Prospect) -> Prospect:
    """After the pages that every profile has, the topic counts for more than the sections."""
    is_section = prospect.score <= BEST_SECTION
    return prospect._replace(score=prospect.score / 10) if is_section else prospect


def _path(url: str, part: str) -> str:
    """A URL without the folders that all of its site's pages share."""
    shared = part.count("/") - 1 if folder_of(url).startswith(part) else 0
    return "/".join(url.split("/")[3 + shared :])


def count_arrivals(
    batch: FrontierBatch, seeds: Sequence[Lease], outcomes: Sequence[Outcome]
) -> None:
    """A seed counts against its cap too, and a redirect's target does in place of its source."""
    db = batch.db
    urls = seed_table.by_id(db, {each.seed for each in seeds})
    rows = [(each.key, url_key(urls[each.seed].url), 0, 0.0, 0.0) for each in seeds]
    prospect_table.save(db, rows)
    moved = [each for each in outcomes if isinstance(each, Redirected) and not each.lease.is_seed]
    promised = prospect_table.among(db, (each.lease.key for each in moved))
    for each in moved:
        if row := promised.get(each.lease.key):
            target = url_key(each.target)
            batch.prospects.setdefault((target, each.lease.seed), (target, *row))


def fill(batch: FrontierBatch, seeds: Collection[int] | None = None) -> bool:
    """Queue more for these seeds, or for all, if they are idle and have room. False if none has.

    Beside others it needs a transaction of its own, after the commit that ended the seeds' leases.
    Of two commits that end a seed's last leases, only the later one then finds the seed idle.
    """
    db, queued = batch.db, 0
    if pages_of(db, batch.run) >= batch.plan.max_pages:
        return False
    db.lock(seeds or ())
    batch.write_ends()
    for some in batched(seed_table.ids(db) if seeds is None else seeds, 1000):
        ids = {url_key(seed.url): number for number, seed in seed_table.by_id(db, some).items()}
        entries = prospect_table.of_seeds(db, ids)
        queued += sum(_fill(batch, ids[seed], own) for seed, own in entries.items())
    return bool(queued)


def _bonus(entry: ProspectRow) -> float:
    return _TOPIC_WEIGHT * entry.relevance + _CHOSEN_BEFORE * entry.was_chosen


def _fill(batch: FrontierBatch, seed: int, entries: list[ProspectRow]) -> int:
    if any(each.state in _UNDER_WAY for each in entries) or not any(e.state for e in entries):
        return 0
    taken = [each.subject for each in entries if each.takes_room]
    if (room := batch.plan.max_pages_per_seed - len(taken)) <= 0:
        return 0
    room = min(room, max(_TOPIC_ROUND, room // 2)) if batch.plan.strategy else room
    # No link may have led to a page that an earlier run chose, or not yet.
    known = known_among(batch.db, [each.key for each in entries if each.state is None])
    unmet = {page.key: page for page in known if batch.plan.scope.contains(page.url)}
    waiting = [each for each in entries if each.is_held or each.key in unmet]
    offered = [(Prospect(each.subject, each.score), _bonus(each)) for each in waiting]
    chosen = [waiting[place] for place in best(offered, taken, room)]
    for each in chosen:
        if page := unmet.get(each.key):
            place = max(page.depth, 1), seed, page.network
            rank = -each.relevance if batch.plan.strategy else None
            batch.add([Candidate(page.key, page.url, host_of(page.url), *place, rank)])
        else:
            batch.tally(Result.SKIPPED, causes.PAST_SEED_LIMIT, each.url, -1)
    batch.requeue_all({each.id: host_of(each.url) for each in chosen if each.key not in unmet})
    return len(chosen)
