import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sitevec.features.base.urls import absolute, canonical, domain_of, resolver, url_key

PIECES = [
    "/",
    "//",
    "..",
    ".",
    "a",
    "B",
    "?",
    "&",
    "=",
    "#",
    "%2F",
    "%7e",
    "%",
    ";",
    ":",
    "@",
    "\\",
]
PIECES += [" ", "\t", "\n", "é", "http:", "https://", "http://", "h.example", "utm_source=x", "\0"]
PIECES += [
    "../",
    "%2e",
    "%2E",
    "xn--a",
    "https://h.example/",
    "//h.example",
    "0xa",
    "1",
    "'",
    "|",
    "^",
    "[",
    "`",
    "{",
    "-",
    "_",
    "~",
]
references = st.lists(st.sampled_from(PIECES), max_size=7).map("".join)
bases = st.sampled_from(
    ["http://a.example/", "https://a.example:8/x/y.html?q=/r", "http://[::1]/x/"]
)
seeded = settings(derandomize=True, deadline=None, max_examples=800)


@seeded
@given(references, bases)
def test_the_quick_resolver_agrees_with_plain_resolution(reference, base):
    assert resolver(base)(reference) == absolute(reference, base)


@seeded
@given(references, bases)
def test_resolved_urls_are_plain_and_stable(reference, base):
    if url := absolute(reference, base):
        assert absolute(url) == url
        assert url.isascii()
        assert url.isprintable()
        assert "#" not in url
        assert "@" not in url.split("/")[2]
        assert -(2**63) <= url_key(url) < 2**63


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("/~a", "/%7Ea"),
        ("/%c3%a9", "/é"),
        ("/?a=1&b=2", "/?b=2&a=1"),
        ("/", "/?"),
        ("/?id=3", "/?utm_source=x&id=3&fbclid=y"),
        ("/a", "/a;jsessionid=0F3A"),
        ("/a", "/a?sid=9f86d081884c7d659a2feaa0c55ad015"),
    ],
)
def test_spellings_of_one_page(one, other):
    assert url_key(absolute(one, "http://a.example")) == url_key(
        absolute(other, "http://a.example")
    )


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("/r%26d", "/r&d"),
        ("/a%2Fb", "/a/b"),
        ("/docs/", "/docs"),
        ("/A", "/a"),
        ("/?a=1&a=2", "/?a=2&a=1"),
        ("/?sid=41", "/?sid=42"),
        ("/?session=20260105", "/?session=20260106"),
        ("/?s=otters", "/?s=herons"),
    ],
)
def test_different_pages(one, other):
    assert canonical(f"http://a.example{one}") != canonical(f"http://a.example{other}")


@pytest.mark.parametrize(
    ("host", "domain"),
    [
        ("news.bbc.co.uk", "bbc.co.uk"),
        ("ann.github.io", "ann.github.io"),
        ("127.0.0.1:8000", "127.0.0.1"),
        ("[::1]:8000", "[::1]"),
        ("localhost", "localhost"),
    ],
)
def test_domains(host, domain):
    assert domain_of(host) == domain
