"""A host that loses most of its pages at once, or stops answering."""

import re

import pytest

from sitevec.features.upgrades.opening import open_database

from support.living import CHALLENGE, CLOSED, LOGIN_FORM, article, magazine
from support.server import Reply, page, redirect

NOINDEX = '<meta name="robots" content="noindex">'
LAST_SEEN = re.compile(rb'"last_seen": "[^"]*"')  # which a good day moves on
NEWER = {"Last-Modified": "Fri, 01 Jan 2100 00:00:00 GMT"}
BAD_DAYS = {
    "gone": {},
    "soft 404": {"**": page("Not found", text="There is no such page.")},
    "bot check": {"**": CHALLENGE},
    "closed": {"**": Reply(CLOSED, headers=NEWER)},
    "closed and noindex": {"**": CLOSED.replace("<title>", f"{NOINDEX}<title>")},
    "noindex": {path: html.replace("<title>", f"{NOINDEX}<title>") for path, html in magazine().items()},
    "logged out": {"**": lambda hit: redirect("/login"), "/login": LOGIN_FORM},
    "sent to a notice": {"**": redirect("/tauko", 302), "/tauko": CLOSED},
    "sent elsewhere": {"**": redirect("http://127.0.0.2:1/sso"), "/": article(0)},
    "sent home": {"**": redirect("/"), "/": article(99)},
}  # fmt: skip


def exported(sitevec):
    sitevec.run("export", "out")
    return (sitevec.folder / "out/rows.jsonl").read_bytes(), sitevec.features()


def age(sitevec, seconds):
    with open_database(sitevec.store, write=True) as db, db.writing():
        db.execute("UPDATE holds SET gone_since = gone_since - ?", seconds)


@pytest.mark.parametrize("day", BAD_DAYS)
def test_a_bad_day_changes_nothing(sitevec, serve, day):
    site = serve(magazine())
    sitevec.crawl(site.url())
    before, site.routes = exported(sitevec), {"/robots.txt": None, **BAD_DAYS[day]}
    done = sitevec.crawl(site.url(), status=1)
    assert f"{site.host} lost " in done.stderr.splitlines()[-1]
    assert "accept_losses=true" in done.stderr
    assert (exported(sitevec), sitevec.json("changes")) == (before, [])
    assert "held back" in sitevec.run("changes").stderr
    site.routes = magazine()
    sitevec.crawl(site.url())
    rows, features = exported(sitevec)
    assert (LAST_SEEN.sub(b"", rows), features) == (LAST_SEEN.sub(b"", before[0]), before[1])
    assert sitevec.json("changes") == []
    assert sitevec.query("SELECT * FROM holds") == []


def test_a_loss_is_applied_when_it_lasts_a_day(sitevec_on_each_store, serve):
    sitevec, site = sitevec_on_each_store, serve(magazine())
    sitevec.crawl(site.url())
    before, site.routes = sitevec.features(), {"/": article(50)}
    sitevec.crawl(site.url(), status=1)
    age(sitevec, 20 * 3600)
    sitevec.crawl(site.url(), status=1)
    assert sitevec.features() == before
    age(sitevec, 4 * 3600)
    sitevec.crawl(site.url())
    assert sitevec.paths() == ["/"]
    assert [each["change"] for each in sitevec.json("changes")] == ["changed", *["removed"] * 12]


def test_pages_behind_a_wall_go_only_when_the_user_says_so(sitevec, serve):
    site = serve(magazine())
    sitevec.crawl(site.url())
    site.routes = {"/": site.routes["/"], "**": LOGIN_FORM}
    sitevec.crawl(site.url(), status=1)
    age(sitevec, 10**6)
    sitevec.crawl(site.url(), status=1)
    assert len(sitevec.paths()) == 13
    sitevec.crawl(site.url(), accept_losses="true")
    assert sitevec.paths() == ["/"]


def test_only_the_host_in_trouble_is_held_back(sitevec, serve):
    sound, broken = serve(magazine()), serve(magazine())
    sitevec.crawl([sound.url(), broken.url()])
    broken.routes = {}
    del sound.routes["/story/1"]
    sitevec.crawl([sound.url(), broken.url()], status=1)
    assert [each["url"] for each in sitevec.json("changes")] == [sound.url("/story/1")]


@pytest.mark.parametrize(
    ("size", "after", "left"),
    [
        (8, {"/": article(0)}, 1),
        (12, dict(list(magazine().items())[:3]), 3),
        (12, {"/": article(0, "/new"), "/new": article(50)}, 2),
    ],
    ids=["a small site", "under four fifths", "a new page"],
)
def test_ordinary_removals_apply_at_once(sitevec, serve, size, after, left):
    site = serve(magazine(size))
    sitevec.crawl(site.url())
    site.routes = after
    sitevec.crawl(site.url())
    assert len(sitevec.paths()) == left


def test_losing_most_pages_with_the_home_page_is_held_back_at_any_size(sitevec, serve):
    sites = [serve(magazine(size)) for size in (0, 3, 20)]
    seeds = [site.url() for site in sites]
    sitevec.crawl(seeds)
    before = sitevec.features()
    for site in sites:
        site.routes = dict(list(site.routes.items())[len(site.routes) // 2 + 1 :])
    done = sitevec.crawl(seeds, status=1)
    assert (sitevec.features(), done.stderr.count("Held back: ")) == (before, 3)


def test_a_site_that_moves_has_lost_nothing(sitevec, serve):
    old, new = serve(magazine()), serve(magazine())
    sitevec.crawl(old.url())
    old.routes = {"/robots.txt": None, "**": lambda hit: redirect(new.url(hit.path))}
    sitevec.crawl(old.url())
    assert sitevec.urls() == sorted(map(new.url, magazine()))


def test_a_schedule_records_a_bad_day_and_leaves_its_export(sitevec, serve):
    site = serve(magazine())
    sitevec.crawl(site.url())
    sitevec.run("export", "out")
    files = {file: file.stat().st_mtime_ns for file in (sitevec.folder / "out").iterdir()}
    site.routes = {"**": CLOSED}
    sitevec.run(
        "schedule", "add", "daily", "--every", "1d", "--export", "out", "-a", f"seeds={site.url()}"
    )
    sitevec.run("schedule", "run", "--once", status=1)
    [(result, detail)] = sitevec.query("SELECT result, detail FROM schedule_history")
    assert (result, "lost 13 of 13 known pages" in detail) == ("failed", True)
    assert {file: file.stat().st_mtime_ns for file in (sitevec.folder / "out").iterdir()} == files


def test_a_crawl_does_not_log_itself_out(sitevec, serve):
    exits = [
        "/wp-login.php?action=logout&_wpnonce=1",
        "/users/sign_out",
        "/logout/",
        "/w/Special:UserLogout",
    ]
    site = serve({"/": article(0, *exits, "/how-logout-works"), "/how-logout-works": article(1)})
    sitevec.crawl(site.url(), settings={"SITEVEC_HEADERS": {site.host: {"Cookie": "session=1"}}})
    assert site.paths() == ["/", "/how-logout-works"]
    assert sitevec.causes("skipped") == {"logout link": 4}


def test_a_long_pause_is_explained(sitevec, serve):
    site = serve({"**": Reply("Briefly unavailable", 503, {"Retry-After": 600})})
    crawl = sitevec.start_crawl(site.url())
    line = next(line for line in crawl.stderr if "queued" in line)
    assert re.search(rf"waiting 5\d\d s for {site.host}$", line)
