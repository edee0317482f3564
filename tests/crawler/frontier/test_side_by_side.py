"""On PostgreSQL, workers commit and lease while the transactions of others are open."""

import random
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest

from sitevec.crawler.config.arguments import Arguments
from sitevec.crawler.config.politeness import Pace, Politeness
from sitevec.crawler.focus.choice import choose_strategy
from sitevec.crawler.focus.topic.storage import TopicStore
from sitevec.crawler.frontier.cycle.lifecycle import start_run
from sitevec.crawler.frontier.cycle.worker import Worker
from sitevec.crawler.frontier.leases import (
    SEED_RANK,
    Candidate,
    Failed,
    Redirected,
    Returned,
    Skipped,
    Stored,
)
from sitevec.crawler.frontier.plan import Plan
from sitevec.crawler.frontier.policies import patterns
from sitevec.crawler.frontier.policies.budget import Holdings
from sitevec.crawler.frontier.tables import host_table, outbox
from sitevec.crawler.frontier.tables.url_table import State
from sitevec.crawler.web.scope import Scope, ScopeKind
from sitevec.features.base.errors import StoreError
from sitevec.features.base.urls import host_of, url_key
from sitevec.features.extraction import Extraction, parse_page
from sitevec.features.store import causes
from sitevec.features.store.known import stored_terms
from sitevec.features.store.runs import adopt_recipe
from sitevec.features.store.snapshot import read_snapshot
from sitevec.features.store.vocabulary import term_texts
from sitevec.features.upgrades.opening import open_database

from support.server import word
from support.stores import KEEP_ALL_TEXT, html_page, page_record
from support.topics import Magazine
from support.webs import addresses, mixed, shared_host, themed_site

A, B = "http://a.example/", "http://b.example/"


@pytest.fixture
def start(postgres):
    """Starts a run. Gives a connection, and workers that each have their own."""
    store = postgres.new_database()

    def connect():
        db = stack.enter_context(open_database(store, create=True))
        # One thread plays several workers, so a wait for another would never end.
        db.execute("SET lock_timeout = '20s'")
        return db

    def start(seeds, workers=2, pace=(0, 8), **limits):
        manners = Politeness(Pace(*pace), Pace(*pace), obeys_robots=False)
        arguments = Arguments(**limits)

        def plan(db):
            scope = Scope(ScopeKind.WEB, seeds)
            return Plan(arguments, scope, manners, strategy=choose_strategy(db, arguments))

        with (db := connect()).writing():
            adopt_recipe(db, KEEP_ALL_TEXT)
        starts = [
            Candidate(url_key(url), url, host_of(url), seed=n, rank=SEED_RANK)
            for n, url in enumerate(seeds)
        ]
        run, _ = start_run(db, plan(db), "site", 1, {}, starts)
        joined = [Worker(own, run, plan(own)) for own in (connect() for _ in range(workers))]
        for worker in joined:
            worker.join()
        return db, *joined

    with ExitStack() as stack:
        yield start


def stored_words(db, key):
    terms = stored_terms(db, key)
    return terms["title"] | terms["body"]


def leases(worker, wanted=1):
    return [lease for grant in worker.lease(wanted, ()) for lease in grant.leases]


def stored(lease, *links, text="plain"):
    return Stored(lease, page_record(lease.url, html_page(text=text, links=links)), text, links)


def observed(worker, lease, html):
    """A page with what the worker's strategy takes from it."""
    extraction = Extraction(parse_page(html.encode(), lease.url, "text/html"), KEEP_ALL_TEXT)
    features = extraction.run()
    page = Stored(lease, page_record(lease.url, html), "", list(features.groups["hyperlink"]))
    page.evidence = worker._plan.strategy.observe(extraction.page, features)
    return page


def work_in_threads(workers, outcome):
    """Until the run is finished. A deadlock would raise StoreUnavailable."""

    def work(worker):
        while not worker.is_drained():
            worker.commit([outcome(worker, lease) for lease in leases(worker, 8)])

    with ThreadPoolExecutor(len(workers)) as pool:
        while not workers[0].finish_if_done():
            list(pool.map(work, workers))


def once_before(monkeypatch, owner, name, action):
    """Has `action` happen just before the next call of a function."""
    function = getattr(owner, name)

    def interrupted(*arguments):
        monkeypatch.setattr(owner, name, function)
        action()
        return function(*arguments)

    monkeypatch.setattr(owner, name, interrupted)


def urls_in(db, state):
    return sorted(url for (url,) in db.rows("SELECT url FROM frontier WHERE state = ?", int(state)))


def check_counts(db):
    queued = Counter(map(host_of, urls_in(db, State.QUEUED)))
    assert queued == {host: n for host, n in db.rows("SELECT name, queued FROM hosts") if n}
    ended = db.rows("SELECT outcome, count(*) FROM frontier WHERE state IN (3, 4) GROUP BY 1")
    # The end of a run also tallies what stays queued.
    counted = "urls <> 0 AND cause <> 'past max_pages'"
    tallied = db.rows(f"SELECT outcome, sum(urls) FROM tallies WHERE {counted} GROUP BY 1")
    assert dict(ended) == dict(tallied)
    pages = db.value("SELECT count(*) FROM pages")
    assert pages == db.value("SELECT pages FROM runs") == db.value("SELECT sum(pages) FROM hosts")
    assert db.value("SELECT count(*) = max(id) + 1 FROM terms") is not False


def test_links_and_terms_that_two_commits_share_count_once(start):
    db, one, other = start([A, B])
    (first,), (second,) = leases(one), leases(other)
    shared, trap = f"{A}shared", f"{A}x/x/x/x/x/"
    one.commit(
        [stored(first, shared, trap, f"{A}own", text="comet nebula")],
        lambda: other.commit([stored(second, trap, shared, text="nebula quasar")]),
    )
    check_counts(db)
    assert urls_in(db, State.QUEUED) == [f"{A}own", shared]
    assert stored_words(db, first.key) == {"comet", "nebula"}
    assert stored_words(db, second.key) == {"nebula", "quasar"}


def test_a_snapshot_has_no_page_of_an_open_commit_and_later_ones_only_add_columns(start):
    db, one, other = start([A, B])
    (first,), (second,), seen = leases(one), leases(other), []

    def look():
        with read_snapshot(db) as snapshot:
            columns, counts = term_texts(db, range(snapshot.width)), snapshot.counts(["body"])
            seen.append((columns, [[columns[n] for n in row.nonzero()[0]] for row in counts]))

    def overtake():
        other.commit([stored(second, text="quasar")])
        look()

    one.commit([stored(first, text="comet")], overtake)
    look()
    (earlier, rows), (later, all_rows) = seen
    assert (rows, all_rows) == ([["quasar"]], [["comet"], ["quasar"]])
    assert later[: len(earlier)] == earlier


def test_a_commit_that_fails_leaves_no_page_and_its_terms_keep_their_ids(start):
    db, one, other = start([A])
    (lease,) = leases(one)
    with pytest.raises(ZeroDivisionError):
        one.commit([stored(lease, f"{A}next", text="comet")], lambda: 1 / 0)
    terms = db.rows("SELECT * FROM terms ORDER BY id")
    assert db.rows("SELECT url FROM frontier") == [(A,)]
    assert db.value("SELECT count(*) FROM versions") == 0
    one.join()
    other.commit([stored(*leases(other), text="comet")])
    assert db.rows("SELECT * FROM terms ORDER BY id") == terms
    check_counts(db)


@pytest.mark.parametrize("dies", [False, True])
def test_a_host_that_one_commit_fills_keeps_no_url_that_another_adds(start, monkeypatch, dies):
    db, one, other = start([A, B], max_pages_per_host=1)
    (first,), (second,) = leases(one), leases(other)
    if dies:
        monkeypatch.setattr(one, "_follow_up", lambda *arguments: None)
    one.commit([stored(first, f"{B}more")], lambda: other.commit([stored(second)]))
    if dies:
        one.leave()
    assert urls_in(db, State.DEFERRED) == [f"{B}more"]
    check_counts(db)
    assert other.finish_if_done()


def test_two_workers_cannot_both_have_the_last_page(start, monkeypatch):
    db, one, other = start([A], max_pages=2)
    one.commit([stored(*leases(one), f"{A}next")])
    others = []
    assert other.add_url(B)
    # This host becomes ready only once the first worker has made its claims.
    db.execute("UPDATE hosts SET ready_at = ? WHERE name = 'b.example'", db.now() + 600)

    def overtake():
        db.execute("UPDATE hosts SET ready_at = 0")
        others.extend(leases(other))

    once_before(monkeypatch, patterns, "mark_dropped", overtake)
    assert leases(one) == []
    assert [lease.url for lease in others] == urls_in(db, State.LEASED) == [B]
    check_counts(db)


def test_a_host_that_is_being_leased_goes_to_no_other_and_holds_up_no_commit(start, monkeypatch):
    db, one, other = start([A, f"{A}one", f"{A}two"])
    (held,) = leases(other)

    def overtake():
        other.commit([stored(held, f"{A}three")])
        assert leases(other) == []

    once_before(monkeypatch, patterns, "mark_dropped", overtake)
    assert len(leases(one)) == 1
    check_counts(db)


def test_a_delay_holds_when_a_lease_ends_just_after_its_host_was_claimed(start, monkeypatch):
    db, one, other = start([A, f"{A}one"], pace=(600, 1))
    (held,) = leases(other)
    once_before(monkeypatch, Holdings, "read", lambda: other.commit([stored(held)]))
    assert leases(one) == []
    assert urls_in(db, State.DONE) == [A]


def test_a_commit_does_not_shorten_the_pause_that_another_has_just_set(start):
    db, one, other = start([A, f"{A}one"])
    (first,), (second,), began = leases(one), leases(other), db.now()
    one.commit(
        [Failed(first, causes.SERVER_ERROR, transient=True)],
        lambda: other.commit([Failed(second, causes.SERVER_ERROR, True, retry_after=600)]),
    )
    assert host_table.named(db, ["a.example"])[0].ready_at >= began + 600


def test_an_item_that_commits_after_a_later_one_still_reaches_the_feed(start):
    db, one, other = start([A, B])
    (first,), (second,), written = leases(one), leases(other), []
    batches = outbox.batches(db)

    def overtake():
        outbox.add(one._db, [(b'{"n": 1}', [])])
        other.commit([stored(second)], lambda: outbox.add(other._db, [(b'{"n": 2}', [])]))
        written.extend(next(batches))

    one.commit([stored(first)], overtake)
    written.extend(item for batch in batches for item in batch)
    assert written == [{"n": 2}, {"n": 1}]


def test_no_worker_is_evicted_in_the_middle_of_a_commit(start):
    db, one, other = start([A])
    other._db.execute("SET lock_timeout = '50ms'")

    def evict():
        with pytest.raises(StoreError, match="lock timeout"):
            other.leave()

    one.commit([stored(*leases(one))], evict)
    assert urls_in(db, State.DONE) == [A]


@pytest.mark.parametrize("far", ["inserted", "leased", "being committed", "noindex"])
def test_a_shorter_way_counts_whatever_the_other_worker_is_doing_with_the_url(start, far):
    """A leads to the target in two steps and B in one, so only by B is its link in reach."""
    db, one, other = start([A, B], max_depth=2)
    target, beyond = f"{A}target", f"{A}beyond"
    (first,), (second,) = leases(one), leases(other)
    one.commit([stored(first, f"{A}step")])
    step = stored(*leases(one), target)

    def find_shortcut():
        other.commit([stored(second, target)])

    one.commit([step], find_shortcut if far == "inserted" else None)
    (lease,) = leases(one)
    if far == "noindex":
        one.commit([Skipped(lease, causes.NOINDEX, [beyond])])
        find_shortcut()
        one.commit([Skipped(*leases(one), causes.NOINDEX, [beyond])])
    else:
        if far == "leased":
            find_shortcut()
        one.commit([stored(lease, beyond)], find_shortcut if far == "being committed" else None)
    assert not one.finish_if_done()
    assert urls_in(db, State.QUEUED) == [beyond]
    check_counts(db)


def test_a_shorter_way_that_no_commit_has_applied_keeps_the_run_going(start, monkeypatch):
    db, one, other = start([A, B], max_depth=2)
    (first,), (second,) = leases(one), leases(other)
    one.commit([stored(first, f"{A}step")])
    one.commit([stored(*leases(one), f"{A}target")])
    page = stored(*leases(one), f"{A}beyond")
    one.commit([page], lambda: other.commit([stored(second, f"{A}target")]))
    assert one.is_drained()
    assert not one.finish_if_done()
    assert urls_in(db, State.QUEUED) == [f"{A}beyond"]


@pytest.mark.parametrize("dies", [False, True])
def test_a_seeds_room_is_filled_once_when_two_commits_end_its_last_leases(start, monkeypatch, dies):
    db, one, other = start([A], max_pages_per_seed=5)
    one.commit([stored(*leases(one), f"{A}one", f"{A}two")])
    (first,), (second,) = leases(one), leases(other)
    links = [f"{A}{word(number)}" for number in range(8)]
    if dies:
        monkeypatch.setattr(one, "_follow_up", lambda *arguments: None)
    one.commit([stored(first, *links[:6])], lambda: other.commit([stored(second, *links[2:])]))
    if dies:
        assert not other.finish_if_done()
    assert len(urls_in(db, State.QUEUED)) == 2
    check_counts(db)


def test_what_two_open_commits_learn_about_a_link_adds_up(start):
    db, one, other = start([A, B], topic="birds")
    (first,), (second,) = leases(one), leases(other)
    link = f"{A}shared"

    def page(worker, lease):
        html = f"<title>Birds</title><p>Birds of {lease.host} have <a href={link}>wings</a>"
        return observed(worker, lease, html)

    def learned():
        return TopicStore(db).load_features([url_key(link)]).records

    seen = []

    def overtake(*arguments):
        other.commit([page(other, second)])
        seen.append(learned()["votes"].item())

    links = one._committer.links
    links.admit = lambda *arguments: (overtake(), type(links).admit(links, *arguments))
    one.commit([page(one, first)])
    assert learned()["votes"].item() == pytest.approx(2 * seen[0])
    assert seen[0] > 0
    # The page that was numbered first was committed last.
    assert len(other._plan.strategy._store.new_pages()) == 1
    assert len(TopicStore(db).new_pages()) == 2


@pytest.mark.parametrize(
    "limits",
    [
        {},
        {"max_pages": 70},
        {"max_pages_per_host": 20},
        {"max_depth": 50},
        {"max_depth": 2},
        {"max_pages_per_seed": 9},
        {"max_pages_per_seed": 9, "max_depth": 4},
    ],
    ids=str,
)
def test_workers_in_threads(start, limits):
    urls = [f"http://h{number % 4}.example/{word(number)}" for number in range(160)]
    chance = random.Random(1)
    links = {url: [urls[n - 1], *chance.sample(urls, 8)] for n, url in enumerate(urls)}
    texts = {url: {word(chance.randrange(900)) for _ in range(20)} for url in urls}
    moved = {f"{url}/old": url for url in urls}
    seeds = urls[:4] if "max_pages_per_seed" in limits else urls[:1]
    db, *workers = start(seeds, workers=4, **limits)

    def outcome(worker, lease):
        if chance.random() < 0.1:
            return Returned(lease)
        if lease.url in moved:
            return Redirected(lease, moved[lease.url], permanent=True)
        found = links[lease.url]
        return stored(lease, *found, f"{found[0]}/old", text=" ".join(texts[lease.url]))

    work_in_threads(workers, outcome)
    pages = db.rows("SELECT url, page FROM versions")
    check_counts(db)
    assert all(stored_words(db, key) == texts[url] for url, key in pages)
    if "max_pages_per_host" in limits:
        assert set(Counter(host_of(url) for url, _ in pages).values()) == {20}
    elif "max_pages_per_seed" in limits:
        assert db.rows("SELECT count(*) FROM origins GROUP BY seed") == [(9,)] * 4
    elif "max_depth" in limits:
        reached = set(seeds)
        for _ in range(limits["max_depth"]):
            reached |= {link for url in reached for link in links[url]}
        assert sorted(url for url, _ in pages) == sorted(reached)
    else:
        assert len(pages) == len(set(pages)) == limits.get("max_pages", len(urls))


def test_workers_in_threads_keep_to_their_sites(start):
    urls = addresses(120, A)
    acme, zenith = (themed_site(name, urls[n::2]) for n, name in enumerate(["Acme", "Zenith"]))
    portal, *owners = shared_host(B, B + "~{}/{}", owners=8)
    web = mixed(acme, zenith) | portal | {url: html for o in owners for url, html in o.items()}
    wanted = [acme, owners[3], owners[6]]
    db, *workers = start([next(iter(site)) for site in wanted], workers=4, scope=ScopeKind.SITE)

    def outcome(worker, lease):
        html = web.get(lease.url)
        return observed(worker, lease, html) if html else Failed(lease, causes.GONE)

    work_in_threads(workers, outcome)
    inside = {url for (url,) in db.rows("SELECT url FROM versions WHERE outside = 0")}
    assert inside == {url for site in wanted for url in site}
    check_counts(db)


def test_workers_in_threads_spend_their_pages_on_the_topic(start):
    magazine = Magazine(300)
    seed = A[:-1] + magazine.paths["birds"][0]
    db, *workers = start([seed], workers=4, topic="birds", max_pages=130)

    def outcome(worker, lease):
        return observed(worker, lease, magazine.routes[lease.url.removeprefix(A[:-1])])

    work_in_threads(workers, outcome)
    paths = [url.removeprefix(A[:-1]) for (url,) in db.rows("SELECT url FROM versions")]
    assert len(paths) == 130
    assert magazine.share("birds", paths) > 0.8


def test_workers_that_all_lease_before_any_commits_leave_the_bad_links_alone(start):
    magazine = Magazine(300)
    seed = A[:-1] + magazine.paths["birds"][0]
    _, *workers = start([seed], workers=4, topic="birds", max_pages=130)
    paths = []
    while len(paths) < 40:
        for worker, batch in [(worker, leases(worker, 8)) for worker in workers]:
            routes = {lease.url.removeprefix(A[:-1]): lease for lease in batch}
            worker.commit([observed(worker, at, magazine.routes[p]) for p, at in routes.items()])
            paths += routes
    assert magazine.share("birds", paths) > 0.85
