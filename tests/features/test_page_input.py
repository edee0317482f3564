import pytest

from sitevec.features.page import Page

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
