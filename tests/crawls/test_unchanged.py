"""Pages that come again as they are stored are not read, and no others are taken for them."""

import calendar
import json
import secrets

import pytest

from sitevec.settings import ITEM_PIPELINES

from support.server import Reply, page, tree, word

# As a downloader middleware it counts the items without asking for any.
OBSERVER = {"DOWNLOADER_MIDDLEWARES": {"support.components.Observer": 1}}


def pages_read(sitevec, site, *words, settings=None, **arguments):
    sitevec.crawl(site.url(), *words, settings=OBSERVER | (settings or {}), **arguments)
    return json.loads((sitevec.folder / "observed.json").read_text()).get("item_scraped", 0)


def without_validators(routes):
    return {path: Reply(html) for path, html in routes.items()}


def with_tokens(html, **headers):
    def route(hit):
        token = f"1{secrets.token_hex(16)}"
        head = f'<meta name="csrf-token" content="{token}"><script>go("{token}")</script></head>'
        hint = {"Link": f'</a.js>; rel=preload; nonce="{token}"'}
        return Reply(html.replace("</head>", head), headers=hint | headers)

    return route


def changes(sitevec, site):
    return {c["url"].removeprefix(site.origin): c["change"] for c in sitevec.json("changes")}


def test_only_pages_that_differ_are_read(serve, new_sitevec, sitevec_on_each_store):
    sitevec, html = sitevec_on_each_store, tree(12, 3)
    html["/p1"] = page("One", "/p4", "/p5", "/p6", "/later")
    html["/p4"] = page("Price", text="The lamp costs 12 euros, and comes with a shade of linen.")
    html["/p5"] = page("Picture", text='A lamp with a shade of linen. <img src="/a.png">')
    html["/p6"] = page("Script", head='<script src="/a.js?v=1"></script>')
    html["/p7"] = page("Café")
    site = serve({path: with_tokens(each) for path, each in html.items()})
    site.routes |= without_validators({"/": html["/"], "/p2": html["/p2"]})
    assert pages_read(sitevec, site) == 12
    first = sitevec.features()
    for _ in range(2):
        assert pages_read(sitevec, site) == 0
    assert sitevec.query("SELECT count(*), min(checks) FROM pages") == [(12, 2)]
    assert sitevec.query("SELECT count(*) FROM versions") == [(12,)]

    site.routes |= {
        "/later": page("Later"),
        "/p4": with_tokens(html["/p4"].replace("12", "13")),
        "/p5": with_tokens(html["/p5"].replace("a.png", "b.png")),
        "/p6": with_tokens(html["/p6"].replace("v=1", "v=2")),
        "/p7": with_tokens(html["/p7"], **{"Content-Type": "text/html; charset=koi8-r"}),
        "/p8": with_tokens(html["/p8"], **{"X-Robots-Tag": "noindex"}),
        "/p9": with_tokens(html["/p9"], Refresh="0; url=/"),
    }
    assert pages_read(sitevec, site) == 5
    assert changes(sitevec, site) == {
        "/later": "added",
        **dict.fromkeys(["/p4", "/p5", "/p7"], "changed"),
        **dict.fromkeys(["/p8", "/p9"], "removed"),
    }
    fresh = new_sitevec()
    fresh.crawl(site.url())
    assert sitevec.features() == fresh.features()
    assert sitevec.features(run=3) == first

    site.routes["/p4"] = with_tokens(html["/p4"])
    assert pages_read(sitevec, site) == 1
    assert changes(sitevec, site) == {"/p4": "changed"}


MARKUP = {
    "/time": ('<time itemprop=dateModified datetime="{}-01-02">recently</time>', 2023, 2024),
    "/script": ('<script>a = {{"publishedAt": "{}-01-02"}}</script>', 2023, 2024),
    "/hidden": ("""<input type=hidden value='{{"publishedAt": "{}-01-02"}}'>""", 2023, 2024),
    "/struck": ("The lamp costs <{0}>24 dollars</{0}> and has a shade of linen.", "span", "del"),
}


@pytest.mark.parametrize("words", [(), ("-o", "pages.jsonl")], ids=["plain", "all are read"])
def test_other_markup_is_a_new_version_and_other_tokens_are_not(serve, new_sitevec, words):
    def routes(visit):
        texts = {path: form.format(values[visit]) for path, (form, *values) in MARKUP.items()}
        pages = {path: page(path[1:], text=text) for path, text in texts.items()}
        return {
            path: with_tokens(html) for path, html in (pages | {"/": page("Home", *pages)}).items()
        }

    def views(sitevec, *words):
        found = sitevec.json("pages", "--fields", "url,metadata,markdown", *words)
        return {each.pop("url").removeprefix(site.origin): each for each in found}

    site, sitevec, fresh = serve(routes(0)), new_sitevec(), new_sitevec()
    sitevec.crawl(site.url())
    first = views(sitevec)
    site.routes |= routes(1)
    sitevec.crawl(site.url(), *words)
    muted = [(each["url"], each["reason"]) for each in sitevec.json("changes", "--all")]
    assert sorted(muted) == [(site.url(path), "markup") for path in sorted(MARKUP)]
    fresh.crawl(site.url())
    second = views(sitevec)
    assert second == views(fresh)
    assert {path for path in first if first[path] != second[path]} == set(MARKUP)
    assert views(sitevec, "--run", 1) == first
    sitevec.crawl(site.url(), *words)
    assert sitevec.query("SELECT count(*) FROM versions") == [(1 + 2 * len(MARKUP),)]


def test_the_same_page_with_a_new_etag_gets_304s_again(serve, sitevec):
    tag = '"1"'

    def home(hit):
        is_known = hit.headers["If-None-Match"] == tag
        return Reply(status=304) if is_known else Reply(page("Home"), headers={"ETag": tag})

    site = serve({"/": home})
    sitevec.crawl(site.url())
    tag = '"2"'
    assert [pages_read(sitevec, site) for _ in range(2)] == [0, 0]
    assert [hit.status for hit in site.hits if hit.path == "/"] == [200, 200, 304]


def test_all_pages_are_read_for_whatever_needs_them(serve, sitevec):
    site = serve(without_validators(tree(3)))
    sitevec.crawl(site.url())
    assert pages_read(sitevec, site, "-o", "pages.jsonl") == 3
    assert len((sitevec.folder / "pages.jsonl").read_text().splitlines()) == 3
    assert pages_read(sitevec, site, topic="story") == 3
    assert pages_read(sitevec, site, settings={"CLOSESPIDER_ITEMCOUNT": 9}) == 3
    pipelines = {"ITEM_PIPELINES": ITEM_PIPELINES | {"support.components.Copier": 950}}
    for kind in (pipelines, {"EXTENSIONS": {"support.components.Base": 1}}):
        assert [pages_read(sitevec, site) for _ in range(2)] == [3, 0]
        assert pages_read(sitevec, site, settings=kind) == 3


@pytest.mark.parametrize("reply", [Reply, str], ids=["200", "304"])
def test_other_settings_have_pages_read_again(serve, sitevec, reply):
    hidden = page("Hidden", head='<meta name="robots" content="noindex">')
    site = serve({"/": reply(page("Home", "/a")), "/a": reply(hidden)})
    settings = {"SITEVEC_KEEP_HTML": False, "SITEVEC_ROBOTS_META": False}
    assert [pages_read(sitevec, site, settings=settings) for _ in range(2)] == [2, 0]
    assert pages_read(sitevec, site, settings={"SITEVEC_ROBOTS_META": False}) == 2
    assert all(each["html"] for each in sitevec.json("pages", "--fields", "html"))
    sitevec.crawl(site.url())
    assert sitevec.paths() == ["/"]


def test_a_users_group_may_read_a_token(serve, sitevec):
    site = serve({"/": Reply(page("Home", "/a")), "/a": with_tokens(page("A"))})
    sitevec.crawl(site.url())
    groups = {"token": {"css": "meta[name=csrf-token]::attr(content)"}}
    sitevec.run("reextract", "-s", f"SITEVEC_GROUPS={json.dumps(groups)}")
    for expected in (2, 1):
        assert pages_read(sitevec, site, settings={"SITEVEC_GROUPS": groups}) == expected
        assert changes(sitevec, site) == {"/a": "changed"}


def test_a_users_function_may_have_been_edited(serve, sitevec):
    site = serve({"/": Reply(page("Home"))})
    for term in ("old", "newer"):
        (sitevec.folder / "mine.py").write_text(f"def mark(page): return [{term!r}]")
        sitevec.crawl(site.url(), settings={"SITEVEC_GROUPS": {"mark": "mine.mark"}})
        assert ("mark", term) in sitevec.features(groups=["mark"])[site.url()]


def test_a_change_that_was_held_back_is_read_again(serve, sitevec):
    site = serve(without_validators(tree(12, 12)))
    sitevec.crawl(site.url())
    site.routes = {"/p1": Reply(page(word(1), "/").replace("plain prose", "plain verse"))}
    sitevec.crawl(site.url(), status=1)
    sitevec.crawl(site.url(), accept_losses="true")
    assert changes(sitevec, site)["/p1"] == "changed"


@pytest.mark.parametrize("reply", [Reply, str], ids=["200", "304"])
def test_a_recrawl_goes_no_further_into_a_trap(serve, sitevec, reply):
    def month(hit):
        year, number = map(int, hit.path.split("/")[2:4])
        title = f"{calendar.month_name[number]} {year}"
        year, number = divmod(year * 12 + number - 2, 12)
        return reply(page(title, f"/events/{year}/{number + 1:02}/", text="No events."))

    others = {f"/{word(n)}": reply(page(word(n))) for n in range(5)}
    site = serve({"/": reply(page("Home", "/events/2024/05/", *others)), "*": month, **others})
    site.routes["/robots.txt"] = None
    first = pages_read(sitevec, site)
    assert sitevec.causes("skipped") == {"trap: endless calendar": 1}
    assert [pages_read(sitevec, site) for _ in range(2)] == [first - 6] * 2
    assert len(sitevec.urls()) == first
    sitevec.crawl(site.url(), max_depth=1)  # This run does not get as far as the trap.
    sitevec.crawl(site.url())
    assert len(sitevec.urls()) == first
