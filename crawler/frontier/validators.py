"""Deciding which requests may be conditional: those for which a 304 tells enough."""

from sitevec.crawler.frontier.outcomes import Lease
from sitevec.crawler.frontier.plan import Plan
from sitevec.features.store.database import Database


def add_validators(db: Database, plan: Plan, leases: list[Lease]) -> None:
    # Scripts can show something new in an unchanged page, and a WARC file should hold every body.
    if plan.arguments.render or plan.arguments.warc or not plan.online:
        return
    has_html = "(SELECT html IS NOT NULL FROM bodies WHERE id = body)"
    usable = has_html if plan.rereads else "outside = 0"
    by_key = {lease.key: lease for lease in leases}
    for key, etag, modified in db.among(
        "SELECT key, etag, modified FROM pages JOIN versions ON id = version"
        f" WHERE recipe = (SELECT max(id) FROM recipes) AND {usable} AND key IN (...)",
        by_key,
    ):
        by_key[key].etag, by_key[key].modified = etag, modified
