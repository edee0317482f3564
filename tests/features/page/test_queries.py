import pytest

from sitevec.features.page.document import Page


@pytest.mark.parametrize(
    ("encoding", "reference", "sent"),
    [
        ("windows-1251", "/w?q=река#река", "/w?q=%F0%E5%EA%E0"),
        ("windows-1251", "/я?q=я &b=%D1%8F", "/%D1%8F?q=%FF%20&b=%D1%8F"),
        ("windows-1251", "/w#a?я", "/w"),
        ("iso-8859-1", "?q=é€я", "/?q=%E9%80%26%231103%3B"),
        ("shift_jis", "?q=ア", "/?q=%83A"),
        ("utf-16", "?q=я", "/?q=%D1%8F"),
        ("utf-8", "?q=я", "/?q=%D1%8F"),
    ],
)
def test_a_query_is_sent_in_the_pages_encoding(encoding, reference, sent):
    page = Page("<p>Text".encode(encoding), "https://a.org/", f"text/html; charset={encoding}")
    assert page.resolve(reference) == f"https://a.org{sent}"
