import random

import pytest

from sitevec.features.base.errors import InputError
from sitevec.features.sites.finding import find_sites, site_name, site_of
from sitevec.features.sites.traits import domain_key, site_names
from sitevec.features.store.snapshot import read_snapshot
from sitevec.features.upgrades.opening import open_database

from support.server import word
from support.stores import add_run, html_page
from support.webs import (
    SHAPES,
    addresses,
    generated_notes,
    link,
    mixed,
    plain_page,
    shared_host,
    themed_site,
)

A, B = "http://a.test/", "http://b.test/"


@pytest.fixture
def sites_in(tmp_path):
    """The sites of a web, each as a set of URLs."""

    def find(web, **options):
        add_run(tmp_path / "web.db", web)
        with open_database(tmp_path / "web.db") as db, read_snapshot(db) as snapshot:
            sites = find_sites(snapshot, **options)
        return {frozenset(snapshot.pages[m.row].url for m in site.members) for site in sites}

    return find


def exactly(*sites):
    return set(map(frozenset, sites))


def on_one_host(*sizes):
    """URLs that do not give their site away."""
    urls = addresses(sum(sizes), A)
    random.Random(0).shuffle(urls)
    return [[urls.pop() for _ in range(size)] for size in sizes]


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("size", [1, 2, 3, 10, 60])
def test_a_single_site_stays_whole(sites_in, shape, size):
    site = themed_site("Acme", addresses(size, A), shape=shape)
    assert sites_in(site) == exactly(site)


@pytest.mark.parametrize("shape", SHAPES)
def test_plain_html_is_held_together_by_its_links(sites_in, shape):
    urls = addresses(20, A)
    site = {
        url: html_page(url[len(A) : -5], links=[urls[m] for m in SHAPES[shape](n, 20) if m < 20])
        for n, url in enumerate(urls)
    }
    assert sites_in(site) == exactly(site)


def test_sections_with_long_menus_of_their_own_are_one_site(sites_in):
    sections, site = [addresses(15, f"{A}{name}/") for name in ("guide", "api", "blog")], {}
    for urls in sections:
        site |= themed_site("Acme", urls, extra="".join(map(link, [sections[0][0], *urls])))
    assert sites_in(site) == exactly(site)


@pytest.mark.parametrize("shape", SHAPES)
def test_one_site_may_span_two_hosts(sites_in, shape):
    site = themed_site("Acme", addresses(30, A, B), shape=shape)
    assert sites_in(site) == exactly(site)


def test_a_mirror_belongs_to_its_site(sites_in):
    web = themed_site("Acme", addresses(12, A)) | themed_site("Acme", addresses(12, B))
    assert sites_in(web) == exactly(web)


def test_the_same_paths_on_two_hosts_are_two_sites(sites_in):
    sites = themed_site("Acme", addresses(12, A)), themed_site("Zenith", addresses(12, B))
    assert sites_in(mixed(*sites)) == exactly(*sites)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("seed", range(3))
def test_sites_on_one_theme_and_one_host_come_apart(sites_in, shape, seed):
    named = zip(["Acme", "Zenith", "Orbit"], on_one_host(40, 25, 8), strict=True)
    sites = [themed_site(name, urls, shape=shape) for name, urls in named]
    assert sites_in(mixed(*sites, seed=seed)) == exactly(*sites)


def test_editions_that_differ_only_in_their_menus_come_apart(sites_in):
    sites = [themed_site("Acme", urls) for urls in on_one_host(30, 30)]
    assert sites_in(mixed(*sites)) == exactly(*sites)


@pytest.mark.parametrize("hub_share", [0.7, 1])
def test_two_subjects_of_one_encyclopedia_are_one_site(sites_in, hub_share):
    chance, web = random.Random(0), {}
    never_crawled = [f"{A}general{n}" for n in range(200)]
    for subject in ("bird", "metal"):
        urls = [f"{A}{subject}{n}" for n in range(30)]
        for n, url in enumerate(urls):
            hubs = [hub for hub in urls[:3] if chance.random() < hub_share]
            links = [*hubs, *chance.sample(urls, 3), *chance.sample(never_crawled, 3)]
            web[url] = html_page(word(len(web)), f"{subject} {word(n)}", links)
            web[url] += "<link rel=stylesheet href=/style.css>"
    assert sites_in(web) == exactly(web)


def test_a_shared_footer_does_not_join_editions(sites_in):
    footer = "".join(link(A + name) for name in ("about", "terms", "jobs", "press"))
    sites = [
        themed_site("Acme", urls, extra=footer + "".join(map(link, urls[:12])))
        for urls in on_one_host(30, 30)
    ]
    assert sites_in(mixed(*sites)) == exactly(*sites)


def test_links_on_every_page_do_not_join_sites_that_look_different(sites_in):
    first, second = on_one_host(15, 15)
    acme = themed_site("Acme", first, "light", extra=link(second[0]))
    zenith = themed_site("Zenith", second, "dark", extra=link(first[0]))
    assert sites_in(acme | zenith) == exactly(acme, zenith)


def test_a_front_page_and_a_dead_end_need_not_look_like_their_site(sites_in):
    urls = addresses(20, A)
    site = themed_site("Acme", urls)
    site[A] = '<title>Hello</title><link rel="stylesheet" href="splash.css">'
    site[A] += "".join(map(link, urls[:4]))
    site[urls[5]] += link(f"{A}licence")
    site[f"{A}licence"] = html_page("Licence", "Permission is granted")
    assert sites_in(site) == exactly(site)


SCHEMES = [
    "http://uni.edu/~{}/{}",
    "http://uni.edu/people/{}/{}",
    "http://{}.uni.edu/{}",
    "http://uni.edu/view?page={1}&site={0}",
    "http://uni.edu/{1}?site={0}",
]


def joined(*sites):
    return {url: html for site in sites for url, html in site.items()}


@pytest.mark.parametrize("scheme", SCHEMES)
def test_each_owner_on_a_shared_host_has_one_site(sites_in, scheme):
    sites = shared_host("http://uni.edu/", scheme)
    assert sites_in(joined(*sites)) == exactly(*sites)


@pytest.mark.parametrize("owners", [4, 20])
def test_owners_come_apart_without_their_portal(sites_in, owners):
    _, *sites = shared_host(A, A + "{}/{}", owners)
    assert sites_in(joined(*sites)) == exactly(*sites)


def test_a_shared_folder_may_lie_in_another(sites_in):
    portal, *departments = shared_host(A, A + "{}/{}")
    _, *people = shared_host(A, A + "staff/people/{}/{}")
    assert sites_in(joined(portal, *departments, *people)) == exactly(portal, *departments, *people)


def test_an_owner_keeps_many_sub_folders(sites_in):
    portal, owner, *others = shared_host(A, A + "~{}/{}")
    home = next(iter(owner))
    for n in range(22):
        owner |= generated_notes(f"{home}talk{n}/{{}}".format, word(n))
        owner[home] += link(f"{home}talk{n}/")
    assert sites_in(joined(portal, owner, *others)) == exactly(portal, owner, *others)


def test_what_is_reached_only_from_a_site_belongs_to_it_whatever_it_looks_like(sites_in):
    site = themed_site("Acme", [A, *addresses(8, A)])
    manual = themed_site("Tool", [f"{A}tool/", *addresses(12, f"{A}tool/")], "dark")
    site[A] += link(f"{A}tool/index.html")
    assert sites_in(site | manual) == exactly(site | manual)


def test_a_menu_that_runs_across_many_folders_makes_them_one_site(sites_in):
    site = themed_site("Acme", [A, *(f"{A}{word(n // 2)}/{'x' * (n % 2)}" for n in range(80))])
    assert sites_in(site) == exactly(site)


def test_neither_a_lack_of_template_nor_one_generator_joins_sites(sites_in):
    sites = [generated_notes(f"{A}{name}/{{}}".format, "Notes") for name in ("ann", "bob")]
    sites += [{f"{A}{name}.html": plain_page(f"Home page of {name}")} for name in ("cy", "di")]
    sites[0][f"{A}ann/node2.html"] += link(f"{A}bob/index.html")
    assert sites_in(joined(*sites)) == exactly(*sites)


def test_sites_on_two_domains_with_one_theme_and_a_blogroll_stay_apart(sites_in):
    first, second = addresses(12, A), addresses(12, B)
    acme = themed_site("Acme", first, extra=link(second[0]))
    zenith = themed_site("Zenith", second, extra=link(first[0]))
    assert sites_in(acme | zenith) == exactly(acme, zenith)


def test_only_the_chosen_groups_count(sites_in):
    first, second, third = on_one_host(20, 20, 20)
    acme, zenith = themed_site("Acme", first), themed_site("Zenith", second)
    orbit = themed_site("Orbit", third, "dark")
    assert sites_in(mixed(acme, zenith, orbit), groups=["script"]) == exactly(acme | zenith, orbit)


def test_a_sample_without_the_hubs_still_falls_into_sites(sites_in):
    sites = themed_site("Acme", addresses(40, A)), themed_site("Zenith", addresses(40, f"{A}z/"))
    web = mixed(*sites)
    urls = sorted(web)
    rows = [row for row, url in enumerate(urls) if len(url.rpartition("/")[2]) > 7][::3]
    sample = {urls[row] for row in rows}
    assert sites_in(web, rows=rows) == exactly(*(sample & site.keys() for site in sites))


def test_a_site_names_its_home_and_what_sets_it_apart(store):
    acme = themed_site("Acme", addresses(20, A), shape="home link")
    zenith = themed_site("Zenith", addresses(10, B), shape="home link")
    add_run(store, mixed(acme, zenith))
    with open_database(store) as db, read_snapshot(db) as snapshot:
        sites = find_sites(snapshot)
        assert sites == find_sites(snapshot)
        home = snapshot.row_of(next(iter(zenith)))
        with pytest.raises(InputError, match="no group 'colour'"):
            find_sites(snapshot, ["colour"])
    site = site_of(sites, home)
    assert (sites.index(site), site.home) == (1, home)
    assert {"title:zenith", f"resource:{B}plain.css"} <= set(site.features)
    assert not any(A in feature or "acme" in feature for feature in site.features)
    assert all("title:zenith" in member.shared for member in site.members)
    scores = [member.score for member in site.members]
    assert scores == sorted(scores, reverse=True)
    assert scores[0] == 1 > scores[-1] > 0.5


def test_a_site_gives_its_entry_page_and_why_its_pages_belong_together(tmp_path):
    portal, *owners = shared_host(A, A + "~{}/{}")
    add_run(tmp_path / "web.db", joined(portal, *owners))
    with open_database(tmp_path / "web.db") as db, read_snapshot(db) as snapshot:
        why = {snapshot.pages[site.home].url: site.why for site in find_sites(snapshot)}
    homes = [next(iter(site)) for site in owners]
    assert why.keys() == {A, *homes}
    assert why[A] == (
        "a common menu",
        "a common design",
        "a common name",
        "links between its pages",
    )
    assert why[homes[0]] == ("a single page",)
    assert why[homes[1]] == ("one folder", "links between its pages")


def test_no_feature_tells_two_sites(tmp_path):
    large = themed_site("Acme", [f"{A}{n}.html" for n in range(40)])
    add_run(tmp_path / "web.db", large | themed_site("Zenith", [f"{B}{n}.html" for n in range(4)]))
    with open_database(tmp_path / "web.db") as db, read_snapshot(db) as snapshot:
        acme, zenith = find_sites(snapshot)
    assert (acme.name, zenith.name) == ("Acme manual", "Zenith manual")
    assert "title:acme" in acme.features
    assert "url:html" not in acme.features
    assert not set(acme.features) & set(zenith.features)


@pytest.mark.parametrize(
    ("titles", "name"),
    [
        ({"": "Acme", "a": "Pricing | Acme", "b": "Jobs"}, "Acme"),
        ({"a": "Acme - Jobs", "b": "Acme - Pricing - Plans"}, "Acme"),
        ({"a": "Acme Tools: jobs", "b": "Acme Tools: prices"}, "Acme Tools"),
        ({"m/p7": "Part VII. Internals", "m/index.html": "Manual", "m/p1": "Part I"}, "Manual"),
        ({"m/p7": "Part VII. Internals", "m/c1": "Chapter 1", "m/x/": "Index"}, "a.test/m"),
        ({"": "Acme Home Page", "a": "Jobs"}, "Acme"),
        ({"": "Home", "a": "Jobs"}, "a.test"),
        ({"a": "", "b": ""}, "a.test"),
        ({"a/b": "Alone | Acme"}, "Alone | Acme"),
    ],
)
def test_a_site_is_named_by_what_its_titles_share(titles, name):
    assert site_name([A + path for path in titles], list(titles.values())) == name


def test_empty_pages_on_two_hosts_are_two_sites(sites_in):
    assert sites_in({A: "", B: ""}, groups=["mailto", "hyperlink"]) == exactly([A], [B])


def test_domains_and_names():
    assert domain_key("https://docs.example.co.uk/a") == "example.co.uk"
    assert domain_key("http://127.0.0.1:81/") != domain_key("http://127.0.0.1:82/")
    assert site_names("Pricing | Plans — Acme") == ["Pricing", "Acme"]
    assert site_names("Well-known URIs") == []
