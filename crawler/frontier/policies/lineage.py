"""Which seed each page descends from.

A URL inherits the seed of the page, sitemap or redirect that first named it. But sites link to each
other, and which link is met first is chance. So a URL that lies under another seed, in a folder
that its own seed is not in, goes to that other seed.
"""

from collections.abc import Sequence
from dataclasses import replace

from sitevec.crawler.frontier.leases import NO_SEED, Lease, Outcome, Redirected, Stored, Unchanged
from sitevec.crawler.frontier.tables import prospect_table, seed_table, url_table
from sitevec.crawler.frontier.tables.seed_table import RunSeed
from sitevec.features.base.folders import folder_of, folders_around
from sitevec.features.base.urls import fingerprint, host_of, url_key
from sitevec.features.store.database import Database
from sitevec.features.store.origins import record_origins, seed_keys


def trace(db: Database, run: int, outcomes: Sequence[Outcome], is_capped: bool) -> list[Lease]:
    """Settle each lease's seed, which its links will inherit, and record those of the pages.

    Returns the seeds among them, and their targets. If seeds are capped, only those can change
    hands: any other URL was settled before it was counted against a cap.
    """
    leases = [outcome.lease for outcome in outcomes]
    linked = [lease for lease in leases if lease.seed != NO_SEED and not lease.is_seed]
    _recall(db, [lease for lease in leases if lease.seed == NO_SEED])
    moved = [each for each in outcomes if isinstance(each, Redirected) and each.lease.is_seed]
    settle(db, [each.lease for each in moved])
    for each in moved:
        seed_table.set_landing(db, each.lease.seed, each.target)
        _take_over(db, run, each.lease.seed, each.target)
    heirs = seed_table.heirs(db, {lease.seed for lease in linked})
    for lease in linked:
        lease.seed = heirs.get(lease.seed, lease.seed)
    # A seed's target may be stored already, through a link from another seed.
    targets = [replace(each.lease, key=url_key(each.target), url=each.target) for each in moved]
    seeded = [*(lease for lease in leases if lease.is_seed), *targets]
    settle(db, seeded if is_capped else [*leases, *targets])
    pages = [*targets, *(each.lease for each in outcomes if isinstance(each, Stored | Unchanged))]
    seeds = seed_table.by_id(db, {page.seed for page in pages})
    keys = {number: url_key(seed.url) for number, seed in seeds.items()}
    record_origins(db, run, {page.key: keys[page.seed] for page in pages if page.seed in keys})
    return seeded


def _take_over(db: Database, run: int, seed: int, landing: str) -> None:
    """Of the seeds that redirect to one site, the first in the list has it, even if it is slow."""
    if later := seed_table.yield_to(db, seed, landing):
        heir = url_key(seed_table.by_id(db, [seed])[seed].url)
        pages = seed_keys(db, url_table.pages_on(db, host_of(landing)))
        record_origins(db, run, {page: heir for page, key in pages.items() if key in later})
        prospect_table.hand_over(db, later, heir)


def _recall(db: Database, leases: list[Lease]) -> None:
    """Give known pages the seed that an earlier run found for them, if this run has it too."""
    earlier = seed_keys(db, [lease.key for lease in leases])
    ids = seed_table.ids_by_key(db, set(earlier.values()))
    for lease in leases:
        if lease.key in earlier:
            lease.seed = ids.get(earlier[lease.key], NO_SEED)


def settle(db: Database, leases: list[Lease]) -> None:
    """Give each the seed that it lies under, if that is nearer than the one it has."""
    around = {lease: {f: fingerprint(f) for f in folders_around(lease.url)} for lease in leases}
    owners = seed_table.owners(db, {key for folders in around.values() for key in folders.values()})
    named = seed_table.ids_by_key(db, [lease.key for lease in leases])
    seeds = seed_table.by_id(db, {lease.seed for lease in leases})
    homes = {number: _homes(seed) for number, seed in seeds.items()}
    for lease, folders in around.items():
        if lease.key in named:
            lease.seed = named[lease.key]
            continue
        for steps_up, (folder, key) in enumerate(folders.items()):
            if steps_up and any(home.startswith(folder) for home in homes.get(lease.seed, ())):
                break
            if key in owners:
                lease.seed = owners[key]
                break


def _homes(seed: RunSeed) -> list[str]:
    return [folder_of(url) for url in seed if url]
