import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sitevec.features.page.encoding import decode, is_html


@pytest.mark.parametrize(
    ("html", "encoding", "content_type"),
    [
        ("<p>И", "koi8-r", "text/html; Charset=KOI8-R"),
        ("<meta charset=koi8-r>И", "koi8-r", "text/html; charset=nonsense"),
        ("<meta charset=koi8-r>И", "cp1251", "text/html; charset=windows-1251"),
        ("<p>“œ” €", "cp1252", "text/html; charset=iso-8859-1"),
        ("<p>é", "utf-8-sig", "text/html; charset=shift_jis"),
        ("<p>é 東京", "utf-8", ""),
        ("<p>Сегодня хорошая погода", "cp1251", ""),
    ],
)
def test_a_page_reads_as_in_a_browser(html, encoding, content_type):
    assert decode(html.encode(encoding), content_type) == html


@settings(derandomize=True, deadline=None)
@given(st.binary(), st.sampled_from(["", "gbk", "utf-16", "iso-2022-jp", "x-user-defined", "hz"]))
def test_any_bytes_give_encodable_text(body, charset):
    text = decode(body, f"text/html; charset={charset}")
    assert text.encode().decode() == text


XHTML = b'<?xml version="1.0"?>\n<!-- c --><html xmlns="http://www.w3.org/1999/xhtml">'


@pytest.mark.parametrize(
    ("head", "content_type"),
    [
        (b"only words", "Text/HTML; charset=utf-8"),
        (b"GIFs are images", "text/html"),
        (XHTML, "application/xml"),
        (b'<h:html xmlns:h="http://www.w3.org/1999/xhtml">', "application/xhtml+xml"),
        (b"\xef\xbb\xbf\n<!DOCTYPE HTML>", ""),
        (b"<!-- " + b"licence " * 300, ""),
        (b"<title>T</title>", "application/octet-stream"),
        (b"<html>", "text/plain"),
        ("<html>".encode("utf-16"), ""),
        ("\ufeff<html>".encode("utf-16-be"), "text/html"),
    ],
)
def test_pages(head, content_type):
    assert is_html(head, content_type)


@pytest.mark.parametrize(
    ("head", "content_type"),
    [
        *[
            (head, "text/html")
            for head in (b"%PDF-1.7", b"\x89PNG\r\n", b"\xff\xd8\xff", b"PK\x03\x04", b'{"a": 1}')
        ],
        (bytes(range(256)), "text/html"),
        (b"<?xml version='1.0'?><urlset>", "text/html"),
        (b"<rss version='2.0'><title>", "application/xml"),
        (b"<svg><title>", ""),
        (b"Use <html> to begin", "text/plain"),
        (b"<html>", "image/png"),
        (b"", ""),
        (b"", "text/html"),
    ],
)
def test_other_things(head, content_type):
    assert not is_html(head, content_type)


@pytest.mark.parametrize(("label", "codec"), [("UTF-16", "utf-16-le"), ("utf-16be", "utf-16-be")])
def test_utf_16_needs_no_byte_order_mark_if_the_header_names_it(label, codec):
    body = f"<!doctype html><title>Otters</title>{'<p>They fish.' * 99}".encode(codec)
    assert is_html(body, f"text/html; charset={label}")
    assert not is_html(bytes(2000), f"text/html; charset={label}")
