"""The verdict at the end of a run, which goes by the whole site and by each page's history."""

import random

from sitevec.crawler.output.changes import site_lines
from sitevec.features import open_store
from sitevec.features.base.urls import url_key
from sitevec.features.changes.comparer import Comparer
from sitevec.features.changes.rules import Rules
from sitevec.features.changes.settlement import begin_run, finish_run
from sitevec.features.extraction.recipe import Recipe
from sitevec.features.store import losses
from sitevec.features.store.changes import page_changes
from sitevec.features.store.forgetting import forget_runs
from sitevec.features.store.migrations import open_database
from sitevec.features.store.pages import PageWriter
from sitevec.features.store.reextraction import reextract
from sitevec.features.store.removal import erase
from sitevec.features.store.runs import RunState
from sitevec.features.store.site_changes import site_changes

from support.server import word
from support.stores import add_run, page_record
from support.templates import article, numbered, teasers

NOTICE = "<p>Our shop is closed over the holidays, so replies will take longer than usual.</p>"
TIPS = [
    "Rinse your boots after every walk along an estuary.",
    "Keep binoculars dry, in their own case.",
    "Dawn is when most animals come down to drink.",
    "Never leave food out near a riverbank.",
    "Wear dull colours and move slowly.",
]


def url(number):
    return f"http://shop.test/{number}"


def site(size=12, **parts):
    """A part may be a function of the page's number."""
    return {
        url(n): numbered(n, **{k: v(n) if callable(v) else v for k, v in parts.items()})
        for n in range(size)
    }


def run(store, pages, **options):
    """The diff of each page that is listed, by its number."""
    add_run(store, pages, **{"recipe": Recipe(), **options})
    with open_store(store) as opened:
        return {int(c["url"].rpartition("/")[2]): c["diff"] for c in opened.changes()}


def told(store, number):
    with open_database(store) as db:
        return site_lines(site_changes(db, number))


def query(store, sql):
    with open_database(store) as db:
        return db.rows(sql)


def matrix(store, number=None):
    with open_store(store) as opened:
        m = opened.matrix(run=number, weighting="count")
    return m.rows, m.columns, m.X.toarray().tolist()


def test_what_all_pages_share_is_said_once_in_any_order(tmp_path, store):
    later = site(menu=["Jobs"], top=NOTICE, head='<script src="//cdn.example/t.js"></script>')
    later[url(3)] = later[url(3)].replace("not share", "share")
    shuffled = dict(random.Random(0).sample(list(later.items()), len(later)))
    orders = {store: later, str(tmp_path / "other.db"): shuffled}
    for store, pages in orders.items():
        run(store, site())
        ((number, (passage,)),) = run(store, pages).items()
        assert (number, passage["after"]) == (3, passage["before"].replace("not ", ""))
        assert told(store, 2)[:3] == [
            "a script from cdn.example was added on 12 pages of shop.test",
            f"“{NOTICE[3:-4]}” was added on 12 pages of shop.test",
            "a link to http://shop.test/jobs was added on 12 pages of shop.test",
        ]
        assert query(store, "SELECT sum(changes) FROM pages") == [(1,)]
        assert query(store, "SELECT count(*) FROM bodies") == [(13,)]


def test_an_edit_to_some_pages_is_theirs_though_it_is_the_same(store):
    run(store, site())
    assert sorted(run(store, site(top=lambda n: NOTICE * (n < 5)))) == [0, 1, 2, 3, 4]


def test_a_version_in_every_title_is_the_sites(store):
    def titled(version):
        return {
            u: html.replace("Otter Shop<", f"Otter {version} manual<") for u, html in site().items()
        }

    run(store, titled("4.1"))
    assert run(store, titled("4.2")) == {}


def test_prices_count_though_all_rise_alike_on_every_visit(store):
    for price in range(10, 15):
        assert len(run(store, site(6, top=f"<div>${price}.00</div>"))) == 6


def test_a_place_that_differs_on_every_visit_stops_counting(store):
    listed = [run(store, site(1, end=f"<p>{tip}</p>")) for tip in [*TIPS, TIPS[-1], TIPS[0]]]
    assert [len(each) for each in listed] == [1, 1, 1, 0, 0, 0, 0]
    edited = numbered(0, end=f"<p>{TIPS[1]}</p>").replace("two years", "ten years")
    ((passage,),) = run(store, {url(0): edited}).values()
    assert "ten years" in passage["after"]


def test_a_place_that_differs_on_most_pages_does_not_count_even_once(store):
    def tips(visit, tag):
        return site(end=lambda n: f"{tag}{TIPS[(n + visit) % 5]}</p>")

    run(store, tips(0, '<p class="tip">'))
    assert run(store, tips(1, '<p class="tip">')) == {}
    # One paragraph among its like is no place of the template's.
    run(store, tips(2, "<p>"))
    assert len(run(store, tips(3, "<p>"))) == 12


def test_a_page_that_is_rewritten_for_every_visit_keeps_counting(store):
    for tip in TIPS:
        assert run(store, {url(0): article("Today", [tip * 3])})


def rotating(visit):
    side = lambda n: teasers(*((n + visit + k) % 9 for k in range(3)))  # noqa: E731
    top = f"<p>Updated {visit + 2} days ago</p>"
    return site(6, side=side, top=top, head=f'<script src="/app.js?v={visit}"></script>')


def test_rotation_adds_no_version_and_every_run_keeps_its_matrix(store):
    then = []
    for visit in range(6):
        pages = rotating(visit)
        if visit >= 3:
            pages[url(1)] = pages[url(1)].replace("two years", "ten years")
        assert len(run(store, pages)) == {0: 6, 3: 1}.get(visit, 0)
        with open_store(store) as opened:
            then.append((matrix(store), list(opened.changes())))
    assert query(store, "SELECT count(*), count(DISTINCT body) FROM versions") == [(7, 7)]
    assert "http://shop.test/app.js?v=5" in [column["term"] for column in matrix(store)[1]]
    with open_store(store) as opened:
        assert [(matrix(store, n), list(opened.changes(n))) for n in range(1, 7)] == then

    with open_database(store, write=True) as db:
        forget_runs(db, 3)
        with db.writing():
            erase(db, {url_key(url(0))}, url(0))
    assert query(store, "SELECT min(run), count(DISTINCT version) FROM patches") == [(4, 5)]
    with open_store(store) as opened:
        assert list(opened.changes(4)) == then[3][1]
    assert "http://shop.test/app.js?v=3" in [column["term"] for column in matrix(store, 4)[1]]


def test_watched_groups_and_the_users_own_always_count(store):
    recipe = Recipe.from_dict({"custom_groups": {"offer": {"css": "aside b"}}})
    script, rules = '<script src="/app.js?v=2"></script>', Rules(("script", "hyperlink"), "aside i")
    run(store, site(6), recipe=recipe)
    parts = {"head": script, "menu": ["Jobs"], "side": "<b>Sale</b>"}
    later = site(6) | {url(n): numbered(n, **{k: v}) for n, (k, v) in enumerate(parts.items())}
    later[url(3)] = numbered(3, side='<i><a href="/ignored">ignored</a></i>')
    later[url(4)] = numbered(4, side='<img src="/unwatched.png">')
    assert run(store, later, recipe=recipe, rules=rules) == {0: None, 1: None, 2: None}


def test_without_html_the_main_text_is_compared(store):
    run(store, site(), keep_html=False)
    later = site(menu=["Jobs"], top=NOTICE)
    later[url(3)] = later[url(3)].replace("3 March", "4 March")
    ((number, (passage,)),) = run(store, later, keep_html=False).items()
    assert (number, "4 March" in passage["after"]) == (3, True)


def test_extracting_again_makes_no_change_and_hides_none(store):
    run(store, rotating(0))
    run(store, rotating(1))
    other = Recipe.from_dict({"noise": "off"})
    with open_database(store, write=True) as db:
        reextract(db, other)
    later = rotating(2)
    later[url(2)] = later[url(2)].replace("not share", "share")
    assert list(run(store, later, recipe=other)) == [2]


def test_passages_are_made_for_a_run_that_kept_none(store):
    run(store, site(2))
    stored = run(store, {url(0): numbered(0, menu=["Jobs"]).replace("not share", "share")})
    with open_database(store, write=True) as db:
        db.execute("UPDATE versions SET diff = NULL")
        assert [page.diff for page in page_changes(db, 2)] == [stored[0]]


def test_an_unfinished_run_is_judged_by_what_it_has_and_pages_may_be_taken_back(store):
    run(store, site())
    later = site(top=NOTICE)
    for number in (1, 2, 3):
        later[url(number)] = later[url(number)].replace("two years", f"{word(number)} years")
    with open_database(store, write=True) as db, db.writing():
        number = begin_run(db, "site")
        # Page 3 comes a second time, as it was before the run.
        for page in [*later.items(), (url(3), numbered(3))]:
            record = page_record(*page, Recipe(), comparer=Comparer(db, number))
            PageWriter(db, number).save([record])
        assert [page.url for page in page_changes(db, number)] == [url(1), url(2)]
        losses.undo(db, number, [url_key(url(2))])
        finish_run(db, number, RunState.FINISHED)
        assert [page.url for page in page_changes(db, number)] == [url(1)]
        assert db.value("SELECT count(*) FROM comparisons") == 0
