"""The verdict at the end of a run, which goes by the whole site and by each page's history."""

import random

import pytest

from sitevec.crawler.output.runs import site_lines
from sitevec.features import open_store
from sitevec.features.base.urls import url_key
from sitevec.features.changes.recording import Comparer
from sitevec.features.changes.records import RunChanges
from sitevec.features.changes.rules import Rules
from sitevec.features.changes.settlement import begin_run, finish_run
from sitevec.features.extraction.recipe import Recipe
from sitevec.features.listings.changes import has_news, list_changes
from sitevec.features.store import changes
from sitevec.features.store.pages import PageWriter
from sitevec.features.store.removal import erase, forget_runs
from sitevec.features.store.runs import RunState
from sitevec.features.upgrades.format_1 import fill_gaps
from sitevec.features.upgrades.opening import open_database
from sitevec.features.upgrades.reextraction import reextract

from support.server import word
from support.stores import KEEP_ALL_TEXT, add_run, page_record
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
        pages = (each for each in opened.changes() if each["change"] != "site")
        return {int(each["url"].rpartition("/")[2]): each["diff"] for each in pages}


def muted(store):
    """The reasons for each page of the latest run."""
    reasons = {}
    with open_database(store) as db, db.reading():
        for each in list_changes(db, noise=True).records:
            if each["reason"]:
                reasons.setdefault(each["url"], set()).add(each["reason"])
    return reasons


def is_news(store, number):
    with open_database(store) as db, db.reading():
        return has_news(db, number)


def told(store, number):
    with open_database(store) as db:
        return site_lines(RunChanges(db, number).of_sites())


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
        assert query(store, "SELECT count(*) FROM bodies") == [(24,)]
        assert muted(store) == {url(n): {"site-wide", "menu"} for n in range(12)}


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


@pytest.mark.parametrize("size", [1, 12])
@pytest.mark.parametrize("form", ["<p>{}</p>", '<div class="tip">{}</div>'])
def test_content_that_differs_on_every_visit_and_every_page_counts_every_time(tmp_path, size, form):
    for visit in range(6):
        pages = site(size, end=lambda n, visit=visit: form.format(TIPS[(n + visit) % 5]))
        assert len(run(str(tmp_path / "s.db"), pages)) == size


def test_a_place_in_the_frame_that_differs_on_most_pages_rotates_unless_it_gives_hours(store):
    for visit in range(2):
        listed = run(store, site(side=lambda n, visit=visit: f"<p>{TIPS[(n + visit) % 5]}</p>"))
    assert (listed, muted(store), is_news(store, 2)) == (
        {},
        {url(n): {"rotation"} for n in range(12)},
        False,
    )
    for hour in (8, 9):
        listed = run(store, site(side=lambda n, hour=hour: f"<p>Open {hour}:{n + 10}</p>"))
    assert len(listed) == 12


def test_dates_that_are_written_anew_on_a_few_pages_are_one_change_of_the_site(store):
    def badges(form):
        return site(40, top=lambda n: f"<div>{form.format(n + 1)}</div>" * (n < 4))

    run(store, badges("{} nov"))
    assert run(store, badges("Nov {}")) == {}
    (line,) = told(store, 2)
    assert line.endswith("on 4 pages of shop.test")
    run(store, badges("2025-11-0{}"))
    assert run(store, badges("{} November 2025")) == {}


@pytest.mark.parametrize(
    ("parts", "news"),
    [
        ({"top": NOTICE}, True),
        ({"side": "<p>The shop now opens at 10:00.</p>"}, True),
        ({"head": '<script src="https://cards.example/pay.js"></script>'}, True),
        ({"menu": ["Jobs"]}, False),
    ],
)
def test_a_site_wide_change_is_a_record_and_only_menus_are_no_news(tmp_path, parts, news):
    store = str(tmp_path / "s.db")
    run(store, site())
    assert run(store, site(**parts)) == {}
    with open_store(store) as opened:
        (record,) = opened.changes()
    assert (record["url"], record["change"], record["pages"]) == ("http://shop.test/", "site", 12)
    assert record["diff"][0]["after"]
    assert is_news(store, 2) == news


def test_no_site_wide_change_to_the_content_is_left_out(store):
    run(store, site(top="".join(f"<p>{word(n)} costs extra.</p>" for n in range(8))))
    assert run(store, site(top="".join(f"<p>{word(n)} costs nothing.</p>" for n in range(8)))) == {}
    assert len(told(store, 2)) == 8


def test_a_page_that_is_rewritten_for_every_visit_keeps_counting(store):
    for tip in TIPS:
        assert run(store, {url(0): article("Today", [tip * 3])})


def rotating(visit):
    side = lambda n: teasers(*((n + visit + k) % 9 for k in range(3)))  # noqa: E731
    top = f"<p>Updated {visit + 2} days ago</p>"
    return site(6, side=side, top=top, head=f'<script src="/app.js?v={visit}"></script>')


def reading(store, number=None):
    """All that a run gives."""
    with open_store(store) as opened:
        pages = list(opened.pages(["url", "fetched_at", "text", "html"], run=number))
        return matrix(store, number), list(opened.changes(number)), pages


def test_a_past_run_never_moves(store):
    then = []
    for visit in range(6):
        pages = rotating(visit)
        if visit >= 3:
            pages[url(1)] = pages[url(1)].replace("two years", "ten years")
        assert len(run(store, pages)) == {0: 6, 3: 1}.get(visit, 0)
        then.append(reading(store))
        assert [page["html"] for page in then[-1][2]] == list(pages.values())
    assert [len({each[2][n]["fetched_at"] for each in then}) for n in range(3)] == [1, 2, 1]
    assert "http://shop.test/app.js?v=5" in [column["term"] for column in matrix(store)[1]]
    assert [reading(store, n) for n in range(1, 7)] == then
    with open_database(store, write=True) as db:
        reextract(db, Recipe())
    assert [reading(store, n) for n in range(1, 7)] == then

    with open_database(store, write=True) as db:
        forget_runs(db, 3)
        assert [reading(store, n) for n in range(4, 7)] == then[3:]
        with db.writing():
            erase(db, {url_key(url(0))}, url(0))
    assert query(store, "SELECT min(since_run), count(DISTINCT page) FROM versions") == [(3, 5)]
    with open_store(store) as opened:
        assert list(opened.changes(4)) == then[3][1]
    assert "http://shop.test/app.js?v=3" in [column["term"] for column in matrix(store, 4)[1]]


def test_any_history_reads_back_as_it_was_stored(tmp_path):
    chance, store, then, pages = random.Random(0), str(tmp_path / "s.db"), [], site(3)
    for visit in range(40):
        fresh = {url(n): numbered(n, top=f"<p>{word(visit)}</p>") for n in range(3)}
        pages |= dict(chance.sample(list(fresh.items()), chance.randint(1, 3)))
        gone = [url(2)] * (chance.random() < 0.1)
        kept = {key: html for key, html in pages.items() if key not in gone}
        add_run(store, kept, remove=gone, keep_html=visit not in (7, 8))
        then.append(reading(store))
    with open_database(store, write=True) as db:
        reextract(db, KEEP_ALL_TEXT)
    assert [reading(store, n + 1) for n in range(40)] == then
    sizes = query(store, "SELECT length(html) FROM bodies WHERE html IS NOT NULL")
    assert sorted(sizes)[len(sizes) // 2][0] < max(sizes)[0] / 5


def test_a_download_that_differs_only_in_a_token_is_no_version(store):
    for token in ("a1", "b2"):
        head = f'<meta name="csrf-token" content="{token}">'
        run(store, site(1, head=head, end=f'<input type="hidden" value="{token}">'))
    assert query(store, "SELECT count(*) FROM versions") == [(1,)]
    assert run(store, site(1, head='<meta name="description" content="New">')) == {}
    assert query(store, "SELECT count(*) FROM versions") == [(2,)]
    assert muted(store) == {url(0): {"markup"}}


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


@pytest.mark.parametrize("has_text", [True, False])
def test_an_upgrade_hides_no_change_to_a_page_without_html(store, has_text):
    run(store, site(3), keep_html=False, recipe=Recipe(version=1))
    with open_database(store, write=True) as db:
        db.execute(f"UPDATE bodies SET text = {'text' if has_text else 'NULL'}")
    later = site(3)
    later[url(0)] = later[url(0)].replace("two years", "ten years")
    later[url(1)] = later[url(1)].replace("3 March", "4 March")
    listed = run(store, later, keep_html=False)
    assert list(listed) == [0, 1]
    assert "ten" in listed[0][0]["after"]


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
        fill_gaps(db)
        assert [page["diff"] for page in list_changes(db, 2).records] == [stored[0]]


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
        assert [page.url for page in RunChanges(db, number).of_pages()] == [url(1), url(2)]
        assert [each.pages for each in RunChanges(db, number).of_sites()] == [11]
        changes.undo(db, number, [url_key(url(2))])
        finish_run(db, number, RunState.FINISHED)
        assert [page.url for page in RunChanges(db, number).of_pages()] == [url(1)]
        assert db.value("SELECT count(*) FROM comparisons") == 0
