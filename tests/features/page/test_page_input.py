import pytest

from sitevec.features import extract
from sitevec.features.page.document import Page

URL = "https://a.org/"


def test_the_header_names_the_encoding():
    assert Page("<title>И</title>".encode("koi8-r"), URL, "text/html; charset=koi8-r").title == "И"


def test_text_is_not_decoded_again():
    assert Page("\ufeff<meta charset=koi8-r><title>é</title>", URL).title == "é"


@pytest.mark.parametrize("odd", ["\0", "\ud800", "&#0;", "&#xD800;"], ids=ascii)
def test_a_title_can_always_be_stored(odd):
    assert Page(f"<title>a{odd}b</title>", URL).title == "a\ufffdb"


@pytest.mark.parametrize("html", ["", b"", b"\0", "<frameset>", "<svg><title>icon</title></svg>"])
def test_pages_with_nothing_to_say(html):
    page = Page(html, URL)
    assert (page.title, page.language) == ("", None)


@pytest.mark.parametrize("tag", ['script src="a/b.js"', "title", "textarea ", "iframe", "style"])
@pytest.mark.parametrize(
    ("prologue", "content_type"), [("", "application/xhtml+xml"), ('<?xml version="1.0"?>', "")]
)
def test_an_empty_tag_of_xhtml_is_closed(tag, prologue, content_type):
    html = f'{prologue}<html><{tag}/><p>Otters<br/>fish <a href="/b/">here</a></p></html>'
    page = extract(html, "http://a.test/", "off", content_type=content_type)
    assert (page.text, list(page.groups["hyperlink"])) == ("Otters fish here", ["http://a.test/b/"])
