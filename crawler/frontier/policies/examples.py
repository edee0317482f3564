"""Counter-examples, and examples that are no seeds: the strategy learns from them, and that is all.

Each has a frontier row under `example_key`, so a link to it still makes an ordinary one. Its rank
says which of the two it is, and a redirect passes the rank on.
"""

from collections.abc import Sequence

from sitevec.crawler.frontier.batch import FrontierBatch
from sitevec.crawler.frontier.leases import (
    Failed,
    Outcome,
    Redirected,
    SitemapRead,
    Skipped,
    Stored,
    Unchanged,
)
from sitevec.crawler.frontier.plan import FetchedPage
from sitevec.crawler.frontier.policies import redirects
from sitevec.crawler.frontier.policies.links import LinkFilter
from sitevec.features.base.urls import url_key
from sitevec.features.store import causes


def learn(batch: FrontierBatch, links: LinkFilter, outcomes: Sequence[Outcome]) -> list[Outcome]:
    """Returns how their leases end, which is with no page and no links."""
    pages, ends = [], []
    for outcome in outcomes:
        lease, end = outcome.lease, outcome
        if isinstance(outcome, Stored):
            outcome.item = None
        match outcome:
            case Redirected():
                redirects.follow(batch, links, outcome)
            case _ if outcome.signs and outcome.signs.proof:
                end = Failed(lease, outcome.signs.proof.value)
            case Stored():
                # By a counter-example's own key, the strategy knows it if the crawl meets it.
                key = lease.key if lease.label else url_key(lease.url)
                # Its links are not queued, but they show which pages all subjects link to.
                found = links.in_scope(outcome.links)
                page = FetchedPage(key, lease.url, 0, False, outcome.evidence, found, lease.label)
                pages.append(page)
                end = Skipped(lease, causes.ONLY_LEARNED)
            case Skipped():
                end = Skipped(lease, outcome.cause)
            case SitemapRead() | Unchanged():
                end = Skipped(lease, causes.NOT_A_PAGE)
        ends.append(end)
    if pages and batch.plan.strategy:
        batch.plan.strategy.score_pages(pages)
    return ends
