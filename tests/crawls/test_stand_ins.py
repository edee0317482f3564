"""What stands in for a page gets no row, and never harms a stored one."""

import json

import pytest

from support.living import CHALLENGE, CLOSED, LOGIN_FORM, article, magazine, missing, prose
from support.server import Reply, page, redirect

NOT_FOUND = page("Page not found", text="The page that you asked for does not exist.")


def test_a_healthy_site_gets_no_probe(sitevec, serve):
    site = serve(magazine())
    sitevec.crawl(site.url())
    site.routes["/story/1"] = page("A new title", "/", text=f"{prose(1)} And one more sentence.")
    sitevec.crawl(site.url())
    assert (site.probes(), len(sitevec.paths())) == ([], 13)


@pytest.mark.parametrize("answer", [NOT_FOUND, missing], ids=["hinted", "unhinted"])
@pytest.mark.parametrize("dead", [1, 5])
def test_dead_links_that_answer_200_get_no_rows(sitevec, serve, answer, dead):
    links = [f"/story/{n}" for n in range(dead)]
    site = serve({"/": article(0, "/real", *links), "/real": article(1), "**": answer})
    sitevec.crawl(site.url())
    assert sitevec.paths() == ["/", "/real"]
    assert sitevec.causes("failed") == {"soft 404": dead}
    assert sitevec.causes("page") == {"": 2}
    assert site.probes() == ["/story/sitevec-no-such-page"]
    listed = {
        each["url"]: each["cause"] for each in sitevec.json("urls") if each["outcome"] != "page"
    }
    assert listed == dict.fromkeys(map(site.url, links), "soft 404")


def test_the_first_of_several_soft_404s_is_taken_back(sitevec_on_each_store, serve):
    sitevec, links = sitevec_on_each_store, ["tools/", "help/", "blog/"]
    same = page("Hups", *links, text="Valitettavasti sivua ei ole olemassa. Tarkista osoite.")
    site = serve({"/": article(0, "/old/"), "**": same})
    done = sitevec.crawl(site.url(), max_pages=150)
    assert sitevec.paths() == ["/"]
    assert sitevec.causes("failed") == {"soft 404": 4}
    assert len(site.hits) < 10
    assert "1 page (1 added)" in done.stderr


def test_a_site_that_answers_with_its_home_page_keeps_it(sitevec, serve):
    links = ["/real", "/a", "/b", "/c"]
    site = serve({"/real": article(1), "**": article(0, *links, sentences=30)})
    sitevec.crawl(site.url())
    assert sitevec.paths() == ["/", "/real"]
    site.routes["**"] = article(2, *links, sentences=30)
    sitevec.crawl(site.url())
    assert [(change["url"], change["change"]) for change in sitevec.json("changes")] == [
        (site.url(), "changed")
    ]
    assert sitevec.paths() == ["/", "/real"]


@pytest.mark.parametrize("fallback", [None, NOT_FOUND], ids=["404", "soft 404"])
def test_real_pages_that_look_like_stand_ins_are_stored_from_one_request(sitevec, serve, fallback):
    pages = {
        "/404": page("Error 404: not found", "/deeper", text=f"What the status means. {prose(1)}"),
        "/bots": page("Just a moment: how bot checks work", text=prose(2)),
        "/copy": article(3),
        "/other-copy": article(3),
        "/deeper": article(4),
    }
    site = serve({"/": article(0, *list(pages)[:4]), **pages, "**": fallback})
    sitevec.crawl(site.url(), "-o", "items.jsonl")
    assert sitevec.paths() == sorted(site.paths()) == sorted(["/", *pages])
    items = (sitevec.folder / "items.jsonl").read_text().splitlines()
    assert sorted(json.loads(item)["url"] for item in items) == sitevec.urls()
    site.hits.clear()
    sitevec.crawl(site.url())
    assert (len(site.paths(304)), site.probes()) == (6, [])


@pytest.mark.parametrize("limit", ["max_pages", "max_pages_per_host"])
def test_a_limit_leaves_room_for_a_suspected_page(sitevec, serve, limit):
    site = serve(magazine() | {"/story/1": page("Cookie recipes", text=prose(1))})
    sitevec.crawl(site.url(), **{limit: 4})
    assert sitevec.paths() == sorted(site.paths()) == ["/", "/story/1", "/story/2", "/story/3"]


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (CHALLENGE, "bot check"),
        ("<title>Just a moment...</title><h1>Checking your browser</h1>", "bot check"),
        (LOGIN_FORM, "login wall"),
        (page("Log in", text="Members only.", head='<meta name="robots" content="noindex">'), "login wall"),
        (page("Before you continue", text="We and our partners ask for your consent."), "consent wall"),
        (page("Down for maintenance", text="We are doing some work."), "maintenance page"),
        (redirect("/login"), "login wall"),
    ],
)  # fmt: skip
def test_a_wall_leaves_the_stored_page_and_lends_no_validators(sitevec, serve, answer, cause):
    site = serve(magazine(3) | {"/login": LOGIN_FORM})
    sitevec.crawl(site.url())
    before, site.routes["/story/1"] = sitevec.features(), answer
    done = sitevec.crawl(site.url())
    assert sitevec.features() == before
    assert sitevec.causes("failed") == {cause: 1}
    assert f"1 URL gave a {cause}, which was set aside." in done.stderr
    site.routes |= magazine(3)
    site.hits.clear()
    sitevec.crawl(site.url())
    assert (site.paths(200), sitevec.json("changes")) == ([], [])


def test_a_soft_404_removes_a_page_and_a_rewrite_replaces_it(sitevec, serve):
    site = serve(magazine(3) | {"**": CLOSED})
    sitevec.crawl(site.url())
    del site.routes["/story/1"]
    site.routes["/story/2"] = article(77)
    sitevec.crawl(site.url())
    assert [change["change"] for change in sitevec.json("changes")] == ["removed", "changed"]


def test_many_urls_with_one_text_are_stand_ins_without_a_word_being_known(sitevec, serve):
    closed = {f"/members/{n}": CLOSED for n in range(12)}
    site = serve({"/": article(0, *closed), **closed})
    sitevec.crawl(site.url(), workers=2)
    assert sitevec.paths() == ["/"]
    assert sitevec.causes("failed") == {"stand-in page with one text for many URLs": 12}


def declared_copies(numbers):
    head = '<link rel="canonical" href="/shelf/0/book">'
    return {f"/shelf/{n}/book": article(1, head=head) for n in numbers}


def test_a_gallery_and_declared_copies_are_stored(sitevec, serve):
    photos = {
        f"/photo/{n}": page("Album", text=f'Our summer. <img src="/{n}.jpg">') for n in range(12)
    }
    books = declared_copies(range(12))
    site = serve({"/": article(0, *photos, *books), **photos, **books})
    sitevec.crawl(site.url())
    assert len(sitevec.paths()) == 25


@pytest.mark.parametrize("before", [0, 1, 9, 11])
def test_declared_copies_are_stored_however_many_come_before_their_page(sitevec, serve, before):
    # The twins cause a probe. Once it has found nothing, the first nine copies are stored at once.
    twins = dict.fromkeys(["/shelf/one", "/shelf/other"], article(2))
    pages = twins | declared_copies([*range(1, before + 1), 0, *range(before + 1, 12)])
    site = serve({"/": article(0, *pages), **pages})
    sitevec.crawl(site.url(), settings={"CONCURRENT_REQUESTS": 1})
    assert sitevec.paths() == sorted(site.routes)


@pytest.mark.parametrize("revisit", ["all", "due"])
def test_declared_copies_are_stored_beside_those_of_earlier_runs(
    sitevec_on_each_store, serve, revisit
):
    sitevec, books = sitevec_on_each_store, declared_copies(range(12))
    site = serve({"/": article(0, *books), **books})
    sitevec.crawl(site.url())
    # A month of daily checks without a change, so that none is due.
    sitevec.query("UPDATE pages SET checks = 30, first_at = checked_at - 30 * 86400")
    books |= declared_copies(range(12, 24))
    site.routes |= {"/": article(0, *books), **books}
    site.hits.clear()
    sitevec.crawl(site.url(), revisit=revisit)
    assert ("/shelf/0/book" in site.paths()) == (revisit == "all")
    assert (sitevec.paths(), sitevec.causes("failed")) == (sorted(["/", *books]), {})


def test_a_parked_seed_is_no_site(sitevec, serve):
    site = serve({"**": page("This domain is for sale", "/offer", text=prose(1))})
    done = sitevec.crawl(site.url(), max_pages=1, status=1)
    assert "no page was stored: parked domain" in done.stderr
    assert site.paths() == ["/"]


def test_the_setting_turns_it_off(sitevec, serve):
    site = serve({"/": article(0, "/a", "/b", "/login"), "/login": LOGIN_FORM, "**": NOT_FOUND})
    sitevec.crawl(site.url(), settings={"SITEVEC_STAND_INS": False})
    assert (sitevec.paths(), site.probes()) == (["/", "/a", "/b", "/login"], [])


def test_a_probe_keeps_to_scope_and_robots_txt(sitevec, serve):
    robots = Reply("User-agent: *\nDisallow: /docs/v2/sitevec")
    routes = {"/robots.txt": robots, "/docs/v2/": article(0, "cookies")}
    site = serve(routes | {"/docs/v2/cookies": page("Cookies", text=prose(1))})
    sitevec.crawl(site.url("/docs/v2/"), scope="path")
    assert (sitevec.paths(), site.probes()) == (["/docs/v2/", "/docs/v2/cookies"], [])
    assert sitevec.causes("skipped") == {}


def test_a_page_with_its_canonical_pages_text_is_a_duplicate(sitevec, serve):
    def listing(hit):
        return article(1, head=f'<link rel="canonical" href="/list/all"><!-- {hit.path} -->')

    names_home = article(2, head='<link rel="canonical" href="/">')
    links = ["/list?by=name", "/l", "/list/all", "/own"]
    site = serve({"/": article(0, *links), "/own": names_home} | dict.fromkeys(links[:3], listing))
    sitevec.crawl(site.url())
    sitevec.run("export", "out")
    rows = map(json.loads, (sitevec.folder / "out/rows.jsonl").read_text().splitlines())
    copies = {row["url"]: row["duplicate_of"] for row in rows if row["duplicate_of"]}
    assert copies == dict.fromkeys(map(site.url, links[:2]), site.url("/list/all"))


def test_a_saved_bot_check_is_no_page(sitevec):
    (saved := sitevec.folder / "saved").mkdir()
    (saved / "story.html").write_text(article(1))
    (saved / "guarded.html").write_text(CHALLENGE)
    sitevec.crawl(None, spider="archive", source=saved, base="https://example.org/")
    assert (sitevec.paths(), sitevec.causes("failed")) == (["/story.html"], {"bot check": 1})
