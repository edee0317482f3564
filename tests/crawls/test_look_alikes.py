"""Stand-ins beside the real pages that look like them. Each case is a host of its own."""

import json

from sitevec.features import open_store

from support.living import LOGIN_BOX, index, prose, themed
from support.server import redirect, word

ERROR = "<p>Jokin meni vikaan. Yritä myöhemmin uudelleen.</p>"
NGINX = "<title>Welcome to nginx!</title><h1>Welcome to nginx!</h1><p>Configure this server.</p>"
YES_OR_NO = "<form method=post><button>Kyllä</button><button>Ei</button></form>"
ASKS = f"<title>Tunnus</title><img src=/logo.png><p>Tämä sivu on vain jäsenille, joilla on tunnus.</p>{LOGIN_BOX}"


def bare(title, text):
    return f"<!doctype html><title>{title}</title><h1>{title}</h1><p>{text}</p>"


def listed(pages):
    return {"/": index(pages), **pages}


def series(make, size=12):
    return listed({f"/p/{n}": make(n) for n in range(10, 10 + size)})


def rows(sitevec):
    with open_store(sitevec.store) as store:
        return {page["url"]: page["html"] for page in store.pages(["url", "html"])}


def catch_all(html):
    return {"/": html, "**": html}


REAL = {
    "a shop with a login box": series(lambda n: bare(f"Bolt {n}", f"${n}.50</p>{LOGIN_BOX}")),
    "a script shell": listed({"/rug": f"<title>Tan tufted rug, hand made</title><script src=/a.js></script>{LOGIN_BOX}"}),
    "about logging in": listed({"/help": bare("Log in by phone", f"Call 555 0100.</p>{LOGIN_BOX}")}),
    "a telling word": series(lambda n: bare("Peugeot 404 maintenance kit", f"Fits model {n}.")),
    "a gallery": series(lambda n: themed("Album", f"<p>Our summer.</p><img src=/show?id={n}>"))
    | {"**": themed("Album", "<p>Our summer.</p>")},
    "downloads": series(lambda n: themed("File", f"<p>Get it <a href=//files.invalid/{n}>here</a>.</p>")),
    "routed by the query": listed({"/?page=help": themed("Error 404 explained", "<p>It means gone.</p>")})
    | {"**": redirect("/", 302)},
    "a tiny home page": catch_all(bare("Lund garden maintenance", "18 Mill Lane. <button>Call</button>")),
    "a home page in a folder": {"/en/": bare("Lund", "We mend clocks."), "**": redirect("/en/", 302)},
    "about a default page": {"/": themed("Welcome to nginx!", f"<p>{prose(1)}</p>")},
    "about age checks": {"/": bare("Are you over 18?", prose(1, 14)) + YES_OR_NO},
    "a domain broker": {"/": themed("Is this domain for sale?", "<p>We find out for you.</p>")},
}  # fmt: skip
NO_SITE = {
    "web server's default page": {"/": NGINX},
    "parked domain": {"/": bare("lund.example", "This domain may be for sale. Make an offer.")},
    "gate before the site": {"/": bare("Oletko täyttänyt 18 vuotta?", "") + YES_OR_NO},
}
UNNAMED_GATE = {"/portti": bare("Tervetuloa", "Oletko täysi-ikäinen?") + YES_OR_NO}


def test_a_first_crawl(sitevec, serve):
    real = {name: serve(routes) for name, routes in REAL.items()}
    empty = {serve(routes).url(): cause for cause, routes in NO_SITE.items()}
    gated = serve(UNNAMED_GATE | {"**": redirect("/portti", 302)})
    members = serve(listed({"/a": redirect("/tunnus", 302)}) | {"/tunnus": ASKS})
    walled = serve(listed(dict.fromkeys(["/a", "/b", "/c"], ASKS)))
    ways = '<a href="/in">Yes</a> <a href="//elsewhere.invalid/">No</a>'
    splash = serve({"/": bare("Are you 21 or older?", ways), "/in": story(1)})
    sites = [*real.values(), gated, members, walled, splash]
    sitevec.crawl([*empty, *(site.url() for site in sites)], allow=r"^http://127\.")
    stored = rows(sitevec)
    lost = [
        name
        for name, site in real.items()
        for path, html in site.routes.items()
        if path != "**" and stored.get(site.url(path)) != html
    ]
    assert lost == []
    walls = [members.url("/tunnus"), *map(walled.url, ["/a", "/b", "/c"])]
    causes = {each["url"]: each["cause"] for each in sitevec.json("pages", "--set-aside")}
    gate = dict.fromkeys([gated.url("/portti"), splash.url()], "gate before the site")
    assert causes == empty | gate | dict.fromkeys(walls, "login wall")
    assert not causes.keys() & stored.keys()
    assert splash.url("/in") in stored


def story(n, theme="harbour", extra=""):
    return themed(word(n), f"<p>{prose(n)}</p>{extra}", theme)


def plain(n):
    return bare(word(n), prose(n))


# How the stories are made, how many of the twelve turn into something else, and into what.
CHANGES = {
    "a notice": (story, 1, lambda n: themed(word(n), "<p>Closed for maintenance until May.</p>")),
    "a notice with a new title": (story, 1, lambda n: themed("Closed", "<p>Temporarily unavailable.</p>")),
    "several are let": (story, 5, lambda n: themed(word(n), "<p>This flat has been let.</p>")),
    "sold out beside a login box": (
        lambda n: story(n, extra=LOGIN_BOX), 1, lambda n: themed(word(n), f"<p>This one is sold out, and we do not expect any more of it.</p>{LOGIN_BOX}"),
    ),
    "a new template": (story, 12, lambda n: story(n, "meadow")),
    "a new site": (story, 12, lambda n: themed(word(n + 50), f"<p>{prose(n + 50, 2)}</p>", "meadow")),
    "a long page without the template": (story, 1, lambda n: bare("Essay", prose(99, 30))),
    "new figures": (story, 12, lambda n: themed("Rates", f"<p>The rate is now {n}.5 per cent.</p>")),
    "a hand-written notice": (plain, 1, lambda n: bare(word(n), "Gone fishing until May.")),
}  # fmt: skip
STAND_INS = {
    "an error under each title": (story, 12, lambda n: themed(word(n), ERROR)),
    "the same on most pages": (story, 8, lambda n: themed(word(n), f"{ERROR}<p>Viite x{n}7f3a9</p>")),
    "one page for two": (story, 2, lambda n: themed("Häiriö", ERROR)),
    "a picture": (story, 12, lambda n: "<title>Harbour</title><img src=/down.png>"),
    "a script challenge": (story, 12, lambda n: "<script src=/check.js></script>"),
    "a lone error": (story, 1, lambda n: "<b>Fatal error</b>: out of memory"),
    "a lone error under its title": (story, 1, lambda n: f"<title>{word(n)}</title>{ERROR}"),
    "a waiting room": (story, 3, lambda n: bare("Jonotus", f"Olet jonossa sijalla {n}.")),
    "a login form under its title": (story, 1, lambda n: themed(word(n), f"<p>Vain jäsenille.</p>{LOGIN_BOX}")),
    "a hand-written site's error": (plain, 1, lambda n: "Too Many Requests"),
}  # fmt: skip


def test_a_second_crawl(sitevec_on_each_store, serve):
    sitevec, cases = sitevec_on_each_store, CHANGES | STAND_INS
    sites = {name: serve(series(before)) for name, (before, _, _) in cases.items()}
    seeds = [site.url() for site in sites.values()]
    sitevec.crawl(seeds)
    wanted = {name: dict(site.routes) for name, site in sites.items()}
    for name, (_, count, after) in cases.items():
        sites[name].routes |= {f"/p/{n}": after(n) for n in range(10, 10 + count)}
    wanted |= {name: sites[name].routes for name in CHANGES}
    done = sitevec.crawl(seeds, "-o", "items.jsonl", status=1)
    stored = rows(sitevec)
    wrong = {
        name
        for name, site in sites.items()
        for path, html in wanted[name].items()
        if stored.get(site.url(path)) != html
    }
    assert wrong == set()
    set_aside = {each["url"] for each in sitevec.json("pages", "--set-aside")}
    assert len(set_aside) == sum(count for _, count, _ in STAND_INS.values())
    assert f"{len(set_aside)} replies were set aside" in done.stderr
    items = map(json.loads, (sitevec.folder / "items.jsonl").read_text().splitlines())
    assert sorted(item["url"] for item in items) == sorted(stored.keys() - set_aside)


def test_a_page_that_a_query_names_is_not_the_probes_target(sitevec, serve):
    site = serve(listed({"/?page=menu": story(1)}) | {"**": redirect("/", 302)})
    sitevec.crawl(site.url())
    site.routes["/?page=menu"] = story(2)
    sitevec.crawl(site.url())
    assert site.probes()
    assert [each["change"] for each in sitevec.json("changes")] == ["changed"]
