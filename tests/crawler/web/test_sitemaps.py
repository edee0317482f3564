import gzip

import pytest

from sitevec.crawler.web.errors import FetchError
from sitevec.crawler.web.sitemaps import Entry, Sitemap, has_sitemap_root, read_sitemap
from sitevec.features.base.errors import LimitError
from sitevec.features.base.limits import MAX_SITEMAP_BYTES, MAX_SITEMAP_ENTRIES

URL = "https://a.org/maps/map.xml"
DAY = 1704153600.0  # 2024-01-02
NAMESPACE = ' xmlns="http://www.sitemaps.org/schemas/sitemap/0.9"'
SITEMAP = f"""<?xml version="1.0" encoding="UTF-8"?><!-- generated -->
<urlset{NAMESPACE} xmlns:image="urn:image">
<url><image:image><image:loc>https://a.org/i.png</image:loc></image:image>
  <loc> https://a.org/é?a=1&amp;copy=2 </loc><lastmod>2024-01-02</lastmod></url>
<url><loc><![CDATA[https://a.org/b?a&b]]></loc></url>
<url><loc>file:///etc/hosts</loc></url><url><loc/></url>
</urlset>"""
PAGES = [Entry("https://a.org/%C3%A9?a=1&copy=2", DAY + 86399), Entry("https://a.org/b?a&b")]


def pages(text):
    return read_sitemap(text.encode(), URL).pages


@pytest.mark.parametrize(
    "body",
    [
        pytest.param(SITEMAP.encode(), id="plain"),
        pytest.param(SITEMAP.encode("utf-8-sig"), id="bom"),
        pytest.param(SITEMAP.encode("utf-16"), id="utf-16"),
        pytest.param(SITEMAP.replace("UTF-8", "ISO-8859-1").encode("latin-1"), id="latin-1"),
        pytest.param(b"\n \n" + SITEMAP.encode(), id="white space"),
        pytest.param(
            b"<br />\n<b>Notice</b>: x in <b>a.php</b><br />\n" * 99 + SITEMAP.encode(), id="php"
        ),
        pytest.param(b"Deprecated: a < b in a.php\n" + SITEMAP.encode(), id="php as text"),
        pytest.param(SITEMAP.replace(NAMESPACE, "").encode(), id="no namespace"),
        pytest.param(SITEMAP.replace(' xmlns:image="urn:image"', "").encode(), id="unbound prefix"),
        pytest.param(SITEMAP.replace("&amp;", "&").encode(), id="bare ampersand"),
        pytest.param(SITEMAP.removesuffix("</urlset>").encode(), id="unclosed"),
        pytest.param(gzip.compress(SITEMAP.encode()), id="gzip"),
        pytest.param(gzip.compress(SITEMAP.encode()) + b"junk", id="gzip and junk"),
        pytest.param(
            gzip.compress(SITEMAP[:99].encode()) + gzip.compress(SITEMAP[99:].encode()),
            id="two members",
        ),
    ],
)
def test_sitemap(body):
    assert read_sitemap(body, URL) == Sitemap(PAGES, [])


def test_a_cut_sitemap_gives_no_half_url():
    whole = "<urlset><url><loc>https://a.org/1</loc></url><url><loc>https://a.org/lo"
    assert pages(whole) == [Entry("https://a.org/1")]


def test_index():
    body = b"<s:sitemapindex xmlns:s='urn:s'><s:sitemap><s:loc>1.xml</s:loc></s:sitemap>"
    assert read_sitemap(body, URL) == Sitemap([], [Entry("https://a.org/maps/1.xml")])


def test_text():
    text = "\ufeff\nhttps://a.org/1\r\nnot one\n\nhttps://a.org/2 \nhttps://a.org/1"
    assert pages(text) == [Entry("https://a.org/1"), Entry("https://a.org/2")]


def test_rss():
    assert pages("""<rss xmlns:atom="urn:atom"><channel><link>https://a.org/</link>
        <item><title>A&nbsp;B & C</title><atom:link href="/other"/><link>/1</link>
          <pubDate>Tue, 02 Jan 2024 01:00:00 +0100</pubDate></item>
        <item><guid>https://a.org/2</guid></item>
        <item><guid isPermaLink="false">https://a.org/3</guid></item>
        </channel></rss>""") == [Entry("https://a.org/1", DAY), Entry("https://a.org/2")]


def test_character_references():
    assert pages("<rss><item><link>/&eacute;&#233;&#xD800;?a&copy=1</link></item></rss>") == [
        Entry("https://a.org/%C3%A9%C3%A9%EF%BF%BD?a&copy=1")
    ]


@pytest.mark.parametrize(
    "fault", ["a < b", "a<b", "<p>open", "closed</p></div></rss>", "\x0b", "<a href=x>", "]]>"]
)
def test_a_fault_in_one_entry_costs_no_other(fault):
    items = (
        f"<item><link>/{n}?a&amp;b</link><title>{fault if n == 1 else ''}</title></item>"
        for n in range(4)
    )
    feed = f"<rss><channel><title>{fault}</title>{''.join(items)}</channel></rss>"
    assert pages(feed) == [Entry(f"https://a.org/{n}?a&b") for n in range(4)]


def test_a_comment_that_never_ends_costs_no_later_entry():
    feed = (
        "<rss><item><link>/1</link><title>Use <!-- here</title></item><item><link>/2</link></item>"
    )
    assert pages(feed) == [Entry("https://a.org/1"), Entry("https://a.org/2")]


def test_markup_that_is_only_quoted_is_no_entry():
    quoted = "<item><link>/quoted</link></item>"
    assert pages(
        f"<rss><!-- {quoted} --><item><title><![CDATA[{quoted}]]></title><link>/1</link></item>"
    ) == [Entry("https://a.org/1")]


@pytest.mark.parametrize("start", [b"%PDF-1.4\n1 0 obj\n", b"\xff\xd8\xff\xe1<?xpacket begin=''?>"])
def test_a_file_that_describes_itself_in_xmp_is_no_feed(start):
    body = start + b"<rdf:RDF xmlns:rdf='urn:rdf'><rdf:Description/></rdf:RDF>"
    assert not has_sitemap_root(body)
    assert read_sitemap(body, URL) is None


@pytest.mark.parametrize("quoted", ["<title>Map</title>", "<html>\n<body>", "<rss>", "%PDF-"])
def test_a_comment_after_a_notice_does_not_say_what_the_file_is(quoted):
    start = f"Notice: no cache in a.php\n<!-- {quoted} -->\n"
    assert has_sitemap_root(f"{start}{SITEMAP}".encode())
    assert pages(start + SITEMAP) == PAGES
    page = f"{start}<html><pre>{SITEMAP}".encode()
    assert not has_sitemap_root(page)
    assert read_sitemap(page, URL) is None


def test_rss_1():
    assert pages("""<rdf:RDF xmlns:rdf="urn:rdf" xmlns="urn:rss" xmlns:dc="urn:dc">
        <item><link>https://a.org/1</link><dc:date>2024-01-02T00:00Z</dc:date></item>
        </rdf:RDF>""") == [Entry("https://a.org/1", DAY)]


def test_atom():
    assert pages("""<feed xmlns="http://www.w3.org/2005/Atom" xml:base="/blog/">
        <entry><link rel="edit" href="/edit"/><link href="1"/>
          <published>2020-01-01T00:00:00Z</published><updated>2024-01-02T00:00:00Z</updated>
        </entry></feed>""") == [Entry("https://a.org/blog/1", DAY)]


def test_atom_gives_the_html_link_under_every_base():
    assert pages("""<feed xmlns="http://www.w3.org/2005/Atom" xml:base="/blog/">
        <entry xml:base="2024/"><link type="application/pdf" href="1.pdf"/>
          <link rel="alternate" type="text/html" xml:base="may/" href="1"/></entry>
        <entry><link type="application/pdf" href="2.pdf"/><link href="2"/></entry>
        </feed>""") == [Entry("https://a.org/blog/2024/may/1"), Entry("https://a.org/blog/2")]


@pytest.mark.parametrize(
    ("date", "seconds"),
    [
        ("2023", DAY - 86401),
        ("2023-12", DAY - 86401),
        ("2024-01-01", DAY - 1),
        ("2024-01-01-05:00", DAY - 1 + 5 * 3600),
        ("2024-01-02T02:00:00.5+02:00", DAY + 0.5),
        ("2024-01-02 00:00:00", DAY),
        *[(date, None) for date in ("0000-00-00", "yesterday", "", "9" * 50)],
    ],
)
def test_dates(date, seconds):
    (entry,) = pages(f"<urlset><url><loc>/</loc><lastmod>{date}</lastmod></url></urlset>")
    assert entry.modified == seconds


@pytest.mark.parametrize(
    "body",
    [b"", b"words", b"<html><feed></feed></html>", b"<svg/>", b"{}", b"%PDF-1.7\0"],
)
def test_no_sitemap(body):
    assert read_sitemap(body, URL) is None


def test_a_gzipped_sitemap_that_is_cut_short_is_worth_another_try():
    with pytest.raises(FetchError, match="truncated") as raised:
        read_sitemap(gzip.compress(SITEMAP.encode())[:-30], URL)
    assert raised.value.transient


def test_entities_are_never_expanded(tmp_path):
    (file := tmp_path / "local").write_text("contents")
    assert pages(
        f'<!DOCTYPE urlset [<!ENTITY a "inner"><!ENTITY b SYSTEM "{file.as_uri()}">]>'
        "<urlset><url><loc>/&a;&b;</loc></url></urlset>"
    ) == [Entry("https://a.org/&a;&b;")]


def test_limit_on_entries():
    assert len(pages("https://a.org/\n" * MAX_SITEMAP_ENTRIES)) == 1
    with pytest.raises(LimitError, match="50,000 entries"):
        pages("https://a.org/\n" * (MAX_SITEMAP_ENTRIES + 1))


def test_limit_on_inflated_size():
    with pytest.raises(LimitError, match="50 MiB"):
        read_sitemap(gzip.compress(bytes(2**20)) * (MAX_SITEMAP_BYTES // 2**20 + 1), URL)
