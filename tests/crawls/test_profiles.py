"""`max_pages_per_seed`: an exact cap, spent on a profile of each site."""

from collections import Counter

import pytest

from sitevec.features.base.folders import part_of
from sitevec.features.base.urls import fingerprint

from support.cli import wait_until
from support.server import Reply, page, redirect, tree, word


def company(about="Über uns", folder="/"):
    """Its About page is last in the footer, behind a long menu, translations and posts."""
    menu = {f"{folder}sortiment/{word(n)}": word(n) for n in range(12)}
    menu |= {f"{folder}en/": "EN", f"{folder}fr/a-propos": "À propos", f"{folder}login": "Login"}
    menu |= {f"{folder}leistungen": "Leistungen", f"{folder}blog": "Blog", f"{folder}team": "Team"}
    posts = {f"{folder}blog/2026/{word(n)}": word(n) for n in range(40)}
    footer = {
        f"{folder}datenschutz": "Datenschutz",
        f"{folder}k": "Kontakt",
        f"{folder}firmengeschichte": about,
    }

    def links(found):
        return "".join(f'<li><a href="{path}">{text}</a>' for path, text in found.items())

    def html(path):
        text = f"<p>Diese Seite erzählt ausführlich und in schlichter Prosa von {word(abs(fingerprint(path)))}.</p>"
        parts = f"<nav><ul>{links(menu)}</ul></nav><main>{text}{links(posts)}</main><footer>{links(footer)}</footer>"
        return f'<html lang="de"><title>{path}</title>{parts}'

    return {path: html(path) for path in (folder, *menu, *posts, *footer)}


def pages_by_seed(sitevec):
    return Counter(each["seed"] for each in sitevec.json("pages", "--fields", "seed"))


def test_the_cap_goes_to_a_profile_and_a_recrawl_asks_for_the_same_pages(
    serve, sitevec_on_each_store
):
    site, sitevec = serve(company()), sitevec_on_each_store
    site.routes["/team"] = Reply(status=404)
    site.routes["/leistungen/"] = site.routes["/leistungen"]
    site.routes["/leistungen"] = redirect("/leistungen/")
    sitevec.crawl(site.url(), max_pages_per_seed=7)
    first = sitevec.paths()
    profile = {"/", "/firmengeschichte", "/k", "/leistungen/", "/blog", f"/sortiment/{word(0)}"}
    assert profile < set(first)
    assert len(first) == 7
    assert not {"/en/", "/fr/a-propos", "/login", "/datenschutz"} & set(site.paths())

    site.routes["/"] = site.routes["/"].replace(
        "<nav><ul>", '<nav><ul><li><a href="/neu">Über mich</a>'
    )
    site.routes["/"] = site.routes["/"].replace('href="/blog"', 'href="/login"')
    site.routes["/neu"] = page("Neu")
    assert "7 pages" in sitevec.crawl(site.url(), max_pages_per_seed=7).stderr
    assert sitevec.paths() == first
    site.routes["/k"] = Reply(status=410)
    sitevec.crawl(site.url(), max_pages_per_seed=7)
    assert set(sitevec.paths()) == {*first, "/neu"} - {"/k"}


def test_the_choice_does_not_depend_on_which_reply_comes_first(serve, new_sitevec):
    pages, chosen = tree(60, 5), []
    for delays in ([0.3, 0.2, 0.1, 0, 0], [0, 0, 0.1, 0.2, 0.3]):
        slow = {f"/p{n}": Reply(pages[f"/p{n}"], delay=d) for n, d in enumerate(delays, 1)}
        sitevec = new_sitevec()
        sitevec.crawl(serve(pages | slow).url(), max_pages_per_seed=9)
        chosen.append(sitevec.paths())
    assert chosen[0] == chosen[1]


def test_a_stall_keeps_to_its_own_part_and_a_small_site_is_crawled_whole(serve, sitevec):
    market = serve(company() | company(folder="/shops/mill/"))
    market.routes["/shops/mill/"] += (
        '<a href="/firmengeschichte">About us</a><a href="/">Market</a>'
    )
    chain = serve({f"/{'a/' * n}": page(word(n), f"/{'a/' * (n + 1)}") for n in range(3)})
    sitevec.crawl([market.url("/shops/mill/"), chain.url()], max_pages_per_seed=5)
    assert pages_by_seed(sitevec) == {market.url("/shops/mill/"): 5, chain.url(): 3}
    assert all(path.startswith("/shops/mill/") for path in market.paths())


def test_with_a_topic_the_rest_goes_to_it(serve, sitevec):
    routes = company()
    path = "/blog/2026/imkerei-und-honig"
    routes["/"] = routes["/"].replace(f'/blog/2026/{word(31)}">{word(31)}', f'{path}">Imkerei')
    routes[path] = page("Imkerei und Honig")
    site = serve(routes)
    sitevec.crawl(site.url(), max_pages_per_seed=6, topic="Imkerei Honig")
    assert {"/firmengeschichte", "/k", path} < set(sitevec.paths())
    assert sitevec.page_count() == 6


def test_the_cap_is_exact_with_workers_and_across_a_kill(serve, sitevec_on_each_store):
    sitevec = sitevec_on_each_store
    sites = [serve({}, address=f"127.0.0.{n}") for n in range(1, 7)]
    for site, other in zip(sites, sites[1:] + sites[:1], strict=True):
        link = f'<a href="{other.url("/p9")}">About us</a>'
        site.routes |= {path: Reply(html + link, delay=0.1) for path, html in tree(40, 2).items()}
    seeds = [site.url() for site in sites]
    crawl = sitevec.start_crawl(seeds, max_pages_per_seed=11)
    wait_until(lambda: sitevec.page_count() >= 12)
    crawl.kill()
    crawl.wait()
    sitevec.crawl(seeds, max_pages_per_seed=11, workers=2)
    assert pages_by_seed(sitevec) == dict.fromkeys(seeds, 11)


@pytest.mark.parametrize(
    ("seed", "landing", "part"),
    [
        ("a.org/", "www.a.org/de/willkommen", "a.org/"),
        ("a.org/en-gb/home", None, "a.org/"),
        ("a.org/index.php?id=1", None, "a.org/"),
        ("a.org/welcome.html", None, "a.org/"),
        ("m.org/shops/mill", "m.org/shops/mill/", "m.org/shops/mill/"),
        ("m.org/~ann/start.html", None, "m.org/~ann/"),
        ("m.org/shop.php?id=5", None, "m.org/shop.php/?id=5/"),
        ("mill.org/", "m.org/shops/mill/", "m.org/shops/mill/"),
        ("mill.org/", "new.org/de/", "new.org/"),
    ],
)
def test_a_seeds_part_is_its_host_unless_it_is_a_stall(seed, landing, part):
    assert part_of(f"https://{seed}", f"https://{landing or seed}") == part
