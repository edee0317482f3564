"""What is set aside is kept, can be accepted, and never reaches a feed."""

import json

import pytest

from sitevec.features import open_store

from support.cli import wait_until
from support.living import CHALLENGE, CLOSED, LOGIN_FORM, article, magazine
from support.server import Reply

MOVED = "<title>Muutto</title><p>Olemme muuttaneet sataman laidalle.</p>"


def test_an_accepted_reply_is_a_page_from_then_on(sitevec_on_each_store, serve):
    sitevec, settings = sitevec_on_each_store, {"SITEVEC_STEM": True}
    site = serve(magazine(4) | {"/login": LOGIN_FORM})
    sitevec.crawl(site.url(), settings=settings)
    site.routes |= {"/story/1": MOVED, "/story/2": CHALLENGE}
    site.routes["/story/3"] = article(3, "/", "/login")
    for _ in range(2):
        done = sitevec.crawl(site.url(), settings=settings)
        assert "3 replies were set aside" in done.stderr
        assert "pages --set-aside" in done.stderr
    [record] = sitevec.json("pages", "--set-aside", "--match", "story/1")
    assert record["cause"] == "notice without the site's template"
    assert record["text"] == "Olemme muuttaneet sataman laidalle."
    before, requests = sitevec.features(), len(site.hits)

    failed = sitevec.json("urls", "--failed")
    urls = {each["url"] for each in sitevec.json("accept", "--match", "story/1|login")}
    assert len(urls) == 2
    ends = {
        (each["outcome"], each["cause"]) for each in sitevec.json("urls") if each["url"] in urls
    }
    assert ends == {("page", None)}
    assert sitevec.json("urls", "--failed") == [each for each in failed if each["url"] not in urls]
    assert [each["url"] for each in sitevec.json("urls", "--failed", "--run", "3")] == [
        each["url"] for each in failed
    ]
    assert len(site.hits) == requests
    assert sitevec.features(run=3) == before
    changes = {each["url"]: each["change"] for each in sitevec.json("changes")}
    assert changes == {site.url("/login"): "added", site.url("/story/1"): "changed"}
    assert {each["seed"] for each in sitevec.json("pages")} == {site.url()}
    with open_store(sitevec.store) as store:
        assert [each["url"] for each in store.pages(set_aside=True)] == [site.url("/story/2")]
        assert len(list(store.pages(["url"], set_aside=True, run=3))) == 3
        assert store.accept("story/1") == []

    accepted = sitevec.features()
    sitevec.crawl(site.url(), settings=settings)
    assert (sitevec.features(), sitevec.json("changes")) == (accepted, [])
    assert sitevec.causes("failed") == {"bot check": 1}
    # The URL is still guarded against other stand-ins.
    site.routes["/story/1"] = CHALLENGE
    sitevec.crawl(site.url(), settings=settings)
    assert (sitevec.features(), sitevec.causes("failed")) == (accepted, {"bot check": 2})


def test_without_its_html_a_reply_is_accepted_by_the_next_crawl(sitevec, serve):
    site, settings = serve(magazine(3)), {"SITEVEC_KEEP_HTML": False}
    sitevec.crawl(site.url(), settings=settings)
    site.routes["/story/1"] = MOVED
    sitevec.crawl(site.url(), settings=settings)
    assert "--match REGEX" in sitevec.run("accept", status=2).stderr
    assert (
        "no field 'html'" in sitevec.run("pages", "--set-aside", "--fields=html", status=2).stderr
    )
    assert [each["stored"] for each in sitevec.json("accept", "--match", ".")] == [False]
    sitevec.crawl(site.url(), settings=settings)
    assert [each["title"] for each in sitevec.json("changes")] == ["Muutto"]


def test_a_saved_page_can_be_accepted(sitevec):
    (saved := sitevec.folder / "saved").mkdir()
    (saved / "story.html").write_text(article(1))
    (saved / "login.html").write_text(LOGIN_FORM)
    archive = {"spider": "archive", "source": saved, "base": "https://example.org/"}
    sitevec.crawl(None, **archive)
    sitevec.run("accept", "--match", "login")
    sitevec.crawl(None, **archive)
    assert sitevec.paths() == ["/login.html", "/story.html"]
    assert sitevec.json("pages", "--set-aside") == []


@pytest.mark.parametrize("stop", ["kill", "terminate"])
def test_a_stand_in_that_is_found_out_late_is_never_written(sitevec_on_each_store, serve, stop):
    sitevec, closed = sitevec_on_each_store, [f"/members/{n}" for n in range(12)]
    pages = {"/": article(0, *closed[:2], "/slow"), "/slow": Reply("", delay=60)}
    site = serve(pages | dict.fromkeys(closed, CLOSED))
    crawl = sitevec.start_crawl(site.url(), "-o", "items.jsonl")
    wait_until(lambda: sitevec.page_count() == 3)
    getattr(crawl, stop)()
    crawl.wait()
    site.routes["/slow"] = article(1, *closed)
    sitevec.crawl(site.url(), "-o", "items.jsonl")
    items = map(json.loads, (sitevec.folder / "items.jsonl").read_text().splitlines())
    assert sorted(item["url"] for item in items) == [site.url(), site.url("/slow")]
    texts = [each["text"] for each in sitevec.json("pages", "--set-aside")]
    assert len(texts) == 12
    assert all("Palvelu" in text for text in texts)


def test_the_report_lists_what_is_set_aside_and_remove_erases_it(sitevec, serve):
    site = serve(magazine(3) | {"/story/2": CHALLENGE})
    sitevec.crawl(site.url())
    sitevec.run("report", "report.html")
    assert 'data-list="aside 1">1 answer<' in (sitevec.folder / "report.html").read_text()
    assert sitevec.json("remove", "--match", "story/2", "--yes")[0]["versions"] == 0
    assert sitevec.json("pages", "--set-aside") == []
