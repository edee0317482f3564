"""URL patterns that only ever give noindex pages or copies are dropped."""

from importlib.resources import files

from sitevec.crawler.frontier.policies.shapes import URLShape

from support.living import article
from support.server import page

NOINDEX = '<meta name="robots" content="noindex">'
DROPPED = "trap: a URL pattern of noindex pages or copies"
ONE_AT_A_TIME = {"CONCURRENT_REQUESTS": 1}


def wiki(size):
    def tools(n):
        return [
            f"/w?id={n}&do=edit",
            f"/w?id={n}&do=history",
            f"/links-to/{n}",
            f"/w?id={n}&do=print",
        ]

    def answer(hit):
        if hit.path.endswith(("do=view", "do=print")):
            number = int(hit.path.partition("=")[2].partition("&")[0])
            return article(number + 1, *tools(number))
        return page("Tool", head=NOINDEX)

    return {"/": article(0, *(f"/w?id={n}&do=view" for n in range(size))), "*": answer}


def test_a_wikis_tools_are_dropped_and_its_articles_are_not(sitevec_on_each_store, serve):
    sitevec, site = sitevec_on_each_store, serve(wiki(100))
    sitevec.crawl(site.url(), settings={"CONCURRENT_REQUESTS_PER_DOMAIN": 2})
    assert sum("do=view" in path for path in sitevec.paths()) == 100
    assert len(site.paths()) + sitevec.causes("skipped")[DROPPED] == 501
    assert len(site.paths()) < 200
    sitevec.crawl(site.url())
    assert sitevec.json("changes") == []


def test_noindex_lists_that_lead_to_pages_are_all_read(sitevec, serve):
    lists = {f"/tag/{n}": page("Tag", f"/post-{n}", head=NOINDEX) for n in range(40)}
    posts = {f"/post-{n}": article(n + 1) for n in range(40)}
    site = serve({"/": article(0, *lists), **lists, **posts})
    sitevec.crawl(site.url(), settings=ONE_AT_A_TIME)
    assert len(sitevec.paths()) == 41
    assert sitevec.causes("skipped") == {"noindex": 40}


def test_a_known_page_is_never_dropped_and_a_lifted_noindex_counts(sitevec, serve):
    posts = {f"/post/{n}": article(n + 1, f"/notes/{n}") for n in range(30)}
    drafts = {f"/notes/{n}": article(n + 31, head=NOINDEX) for n in range(30)}
    site = serve({"/": article(0, *posts), **posts, **drafts})
    sitevec.crawl(site.url(), settings=ONE_AT_A_TIME)
    assert sitevec.causes("skipped")[DROPPED] >= 10
    site.routes |= {f"/notes/{n}": article(n + 31) for n in range(30)}
    sitevec.crawl(site.url())
    assert len(sitevec.paths()) == 61


def test_noindex_neighbours_cost_no_page_even_where_format_2_counted_them(sitevec, serve):
    forms = "/cars/{}", "/cars/{}?from=list", "/cars/?id={}", "/stock?make=ford&id={}"
    cars = {
        form.format(n): article(40 * place + n + 1, head=NOINDEX * (n < 15))
        for place, form in enumerate(forms)
        for n in range(40)
    }
    site = serve({"/cars/": article(0, *cars), **cars})
    sitevec.crawl(site.url("/cars/"), scope="host", max_pages=1)
    for key in (
        key for path in cars for keys in URLShape(site.url(path)).patterns() for key in keys
    ):
        sitevec.query("INSERT INTO url_patterns VALUES (?, 0, 15, 15) ON CONFLICT DO NOTHING", key)
    sitevec.query((files("sitevec.features.store") / "schema/0003_patterns.sql").read_text())
    sitevec.crawl(site.url("/cars/"), scope="host", settings=ONE_AT_A_TIME)
    assert len(sitevec.paths()) == 101
