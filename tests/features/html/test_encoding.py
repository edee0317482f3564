import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sitevec.features.html.encoding import decode, is_html

RUSSIAN = "<p>Сегодня хорошая погода</p>"


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        *[(text, "cp1252") for text in ("crème", "naïve", "£5 ©", "it’s", "Größe", "crème brûlée")],
        ("Привет мир", "cp1251"),
        ("Привет мир", "koi8-r"),
        ("Você tem três opções, mas não são as mesmas", "cp1252"),
        ("Ako je to sve, onda će biti kao prije", "cp1250"),
        ("東京の天気", "shift_jis"),
        ("東京の天気", "euc_jp"),
        ("東京の天気", "iso2022_jp"),
        ("北京天气很好", "gbk"),
        ("台北天氣很好", "big5"),
        ("오늘 서울의 날씨는 맑습니다", "euc_kr"),
        ("Příliš žluťoučký kůň", "cp1250"),
        ("Καλημέρα κόσμε", "cp1253"),
        ("مرحبا بالعالم", "cp1256"),
        *[("é 東京", name) for name in ("utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32")],
    ],
)
def test_undeclared(text, encoding):
    html = f"<title>T</title><p>{text}</p>"
    assert decode(html.encode(encoding)) == html


def test_detection_looks_past_scripts_and_takes_the_language_as_a_hint():
    late = f"<script>{'x = 1;' * 20_000}</script>{RUSSIAN * 3000}"
    assert decode(late.encode("cp1251")) == late
    template = f"<html lang=de>{RUSSIAN}"
    assert decode(template.encode("cp1251")) == template
    short = "<html lang=ko><p>서울 날씨"
    assert decode(short.encode("euc_kr")) == short


@pytest.mark.parametrize(
    ("html", "encoding", "content_type"),
    [
        ("<p>И", "koi8-r", "text/html; Charset='KOI8-R'"),
        ("<meta charset=koi8-r>И", "koi8-r", "text/html; charset=nonsense"),
        ("<meta charset=koi8-r>И", "cp1251", "text/html; charset=windows-1251"),
        ("<?xml version='1.0' encoding='koi8-r'?>И", "koi8-r", ""),
        ("<p>“œ” €", "cp1252", "text/html; charset=iso-8859-1"),
        ("<p>学习", "gbk", "text/html; charset=gb2312"),
        ("<p>é", "utf-8-sig", "text/html; charset=shift_jis"),
        ("<meta charset=utf-7>+AGE-", "ascii", "text/html; charset=rot13"),
        # The bytes prove these labels wrong.
        ("<p>café", "utf-8", "text/html; charset=iso-8859-1"),
        ("<meta charset=utf-16>café", "utf-8", "text/html; charset=utf-16"),
        ("<p>東京の天気は晴れです", "utf-8", "text/html; charset=shift_jis"),
        ("<meta charset=koi8-r>И", "koi8-r", "text/html; charset=utf-8"),
        (RUSSIAN, "cp1251", "text/html; charset=utf-8"),
    ],
)
def test_labels(html, encoding, content_type):
    assert decode(html.encode(encoding), content_type) == html


@pytest.mark.parametrize("charset", ["", "; charset=utf-8", "; charset=iso-8859-1"])
def test_utf8_with_a_bad_byte(charset):
    assert decode("café ".encode() + b"\xff", "text/html" + charset) == "café \ufffd"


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
        ("<html>".encode("utf-16-be"), "text/html"),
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
