import subprocess
import sys

import pytest

from sitevec.features import extract
from sitevec.features.groups import BUILT_IN_GROUPS
from sitevec.features.groups.links import find_links, followable
from sitevec.features.page.document import Page

from support.groups import title_length

URL = "http://a.example/dir/page.html"


def groups(html, url=URL, **options):
    return extract(html, url, **options).groups


def test_links():
    found = groups(
        """<a href="next.html#part">x</a><a href=" //B.example/x ">x</a><a href="next.html">x</a>
        <map><area href="/map"></map><a href="#caf%C3%A9">x</a><a href="page.html#top">x</a>
        <a href="#">x</a><a name="here"></a><a href="javascript:go()">x</a><a href="tel:1">x</a>
        <a href="MAILTO:Ann%40Example.org,%20bob@example.org?subject=Hi">x</a>
        <a href="http://ann:pw@c.example/">x</a><iframe src="/frame"></iframe>"""
    )
    assert found["hyperlink"] == {
        "http://a.example/dir/next.html": 2,
        "http://b.example/x": 1,
        "http://a.example/map": 1,
        "http://c.example/": 1,
    }
    assert found["anchor"] == {"café": 1, "top": 1, "here": 1}
    assert found["mailto"] == {"ann@example.org": 1, "bob@example.org": 1}


def test_resources():
    found = groups(
        """<link rel="Stylesheet" href="/a.css"><link rel="shortcut icon" href="/i.ico">
        <link rel="manifest" href="/m.json"><link rel="preload" as="font" href="/f.woff2">
        <link rel="canonical" href="/c"><script src="/s.js"></script><script>1</script>
        <style>@import "/b.css"; @import url(/c.css) print; /* @import "/no.css"; */
        @font-face { src: url('/g.woff') } p { background: url(/no.png) }</style>
        <img src="data:image/gif;base64,AA" data-src="/lazy.png">
        <picture><source srcset="/w_1,h_2.webp 1x,/x.webp 2x"><img src="/p.png" srcset="/p.png, /q.png 2x">
        </picture><video><source src="/v.mp4"></video>"""
    )
    paths = {
        name: sorted(url.removeprefix("http://a.example/") for url in found[name].elements())
        for name in ("image", "resource", "script")
    }
    assert paths == {
        "image": ["lazy.png", "p.png", "q.png", "w_1,h_2.webp", "x.webp"],
        "resource": ["a.css", "b.css", "c.css", "f.woff2", "g.woff", "i.ico", "m.json"],
        "script": ["s.js"],
    }


@pytest.mark.parametrize(
    ("attributes", "paths"),
    [
        ("data-src=/a.js", ["/a.js"]),
        ("type=text/plain data-consent-src=/a.js", ["/a.js"]),
        ("src='data:text/javascript,' data-lazy-src=/a.js", ["/a.js"]),
        ("src=/player.js data-src=/film.mp4", ["/player.js"]),
        ("data-src='data:text/javascript,1' data-source=blog", []),
    ],
)
def test_a_delayed_script(attributes, paths):
    found = groups(f"<script {attributes}></script>")["script"]
    assert list(found) == [f"http://a.example{path}" for path in paths]


@pytest.mark.parametrize(
    "masked",
    [
        "<a href=/cdn-cgi/l/email-protection data-cfemail=1a73>[email&#160;protected]</a>",
        "<a href=/cdn-cgi/l/email-protection#1a73><b data-cfemail=1a73>[email protected]</b></a>",
        "<a href=//a.example/cdn-cgi/l/email-protection#1a73>us</a>",
        "<span data-cfemail=1a73><i data-cfemail=1a73>[email protected]</i></span>",
    ],
)
def test_a_masked_address_is_no_word_and_no_link(masked):
    features = extract(f"<p>Write to {masked} today", URL, "off")
    assert features.groups["body"] == {"write": 1, "today": 1}
    assert not features.groups["hyperlink"] and not features.groups["mailto"]
    assert "cdn-cgi" not in features.markdown and "protected" not in features.markdown


def test_a_page_about_masked_addresses_keeps_its_words():
    found = groups("<p>[email protected] <a href=/email-protection>data-cfemail</a>", noise="off")
    assert set(found["body"]) == {"email", "protected", "data", "cfemail"}
    assert list(found["hyperlink"]) == ["http://a.example/email-protection"]


@pytest.mark.parametrize(
    ("url", "words"),
    [
        ("http://news.bbc.co.uk", ["news", "bbc", "co", "uk"]),
        ("https://bücher.example/The%20End_2?of=é", ["bücher", "example", "the", "end", "of", "é"]),
    ],
)
def test_url_words(url, words):
    assert list(groups("", url)["url"]) == words


@pytest.mark.parametrize(
    "before",
    ["<font>" * 3000, "<div>" * 2100, "<html><body></body></html>"],
    ids=["unclosed fonts", "nested divs", "after the end"],
)
def test_a_link_is_found_in_broken_markup(before):
    assert groups(f'{before}<a href="/x">x</a>')["hyperlink"] == {"http://a.example/x": 1}


def test_a_late_base_is_honoured():
    found = groups(f'<!--{"x" * 5000}--><base href="/other/"><a href="y">y</a><img src="z.png">')
    assert list(found["hyperlink"]) == ["http://a.example/other/y"]
    assert list(found["image"]) == ["http://a.example/other/z.png"]


def test_every_group_is_present_on_an_empty_page():
    assert sorted(groups(b"")) == sorted(BUILT_IN_GROUPS)


def test_groups_of_the_users_own():
    html = '<title>Shop</title><h2>The <b>red</b>\n kettles</h2><i class="p">9 €</i><i class="p">9 €</i>'
    custom = {
        "price": {"css": ".p::text"},
        "heading": {"xpath": "//h2"},
        "heading_words": {"css": "h2", "words": True},
        "by_name": "support.groups.title_length",
        "by_function": title_length,
    }
    found = groups(html, custom_groups=custom)
    assert {name: found[name] for name in custom} == {
        "price": {"9 €": 2},
        "heading": {"The red kettles": 1},
        "heading_words": {"red": 1, "kettles": 1},
        "by_name": {"characters": 4},
        "by_function": {"characters": 4},
    }


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"url": "page.html"}, "absolute"),
        ({"noise": "loud"}, "model, density, off"),
        ({"threshold": -1}, "threshold"),
        ({"custom_groups": {"body": {"css": "p"}}}, "built-in"),
        ({"custom_groups": {"x": {"css": "p["}}}, "unusable"),
        ({"custom_groups": {"x": "no.such.function"}}, "unusable"),
    ],
)
def test_wrong_arguments(options, message):
    with pytest.raises(ValueError, match=message):
        groups("<p>x", **options)


def test_the_library_never_imports_the_crawling_side():
    program = """
import importlib, pkgutil, sys
import sitevec.features as package
for module in pkgutil.walk_packages(package.__path__, "sitevec.features."):
    importlib.import_module(module.name)
print([name for name in sys.modules if name.startswith(("scrapy", "twisted", "sitevec.crawler"))])
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "[]\n"


def test_what_a_crawl_may_follow():
    html = """<a rel="NoFollow" href="/ad">x</a><a rel=nofollow href="/both">x</a><a href="/both">x</a>
    <iframe src="/frame"></iframe><a href="#top">x</a>"""
    page = Page(html, URL)
    paths = {
        obey: [url[16:] for url in followable(page, find_links(page), obey_nofollow=obey)]
        for obey in (True, False)
    }
    assert paths == {True: ["/both", "/frame"], False: ["/ad", "/both", "/frame"]}
