"""Bytes to text, and whether they are a page at all.

w3lib implements the WHATWG rules: byte order mark, HTTP header, `<meta>`, then detection.
This module departs from them where the bytes prove a label wrong.
"""

import codecs
import re
from codecs import BOM_UTF8
from contextlib import suppress

from w3lib.encoding import (
    html_body_declared_encoding,
    html_encoding,
    resolve_encoding,
    to_unicode,
)

from sitevec.features.text.language import detect

_BYTE_ORDER_MARKS = {
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}
_CHARSET = re.compile(r"""charset\s*=\s*["']?([\w.:-]+)""", re.IGNORECASE)
_MULTIBYTE = ("gb", "big5", "euc", "shift_jis", "cp932", "cp949")
_NOT_ASCII_BASED = ("utf-16", "replacement", "x-user-defined")
_LANG = re.compile(rb"""<html[^<>]{0,200}?lang=["']?([a-z]{2})\b""", re.IGNORECASE)
# The detector takes its hint as a country's domain; most others are spelled like the language.
_COUNTRIES = {
    "ar": "sa", "cs": "cz", "el": "gr", "et": "ee", "fa": "ir", "he": "il", "ja": "jp", "ko": "kr",
    "sl": "si", "uk": "ua", "vi": "vn", "zh": "cn",
}  # fmt: skip
_WESTERN = {"ca", "da", "de", "en", "es", "fi", "fr", "id", "it", "nb", "nl", "no", "pt", "sv"}
_LATIN = {"cp1250", "cp1252", "cp1254", "cp1257", "iso8859-2", "iso8859-4", "iso8859-13"}
_ADJACENT = re.compile(rb"[\x80-\xff]{2}")
_SAMPLE_BYTES = 2**13

_PAGE_TYPES = {"text/html", "application/xhtml+xml"}
_VAGUE_TYPES = {
    "", "*/*", "application/octet-stream", "application/unknown", "application/xml",
    "binary/octet-stream", "text/plain", "text/xml", "unknown/unknown",
}  # fmt: skip
_SIGNATURE = re.compile(
    rb"\s*%PDF-|%!PS|\{\\rtf|GIF8[79]a|\x89PNG|\xff\xd8\xff|RIFF....(WEBP|WAVE|AVI )|II\*\0|MM\0\*"
    rb"|PK\x03\x04|\x1f\x8b|BZh\d1AY|\xfd7zXZ|7z\xbc\xaf|Rar!\x1a|\x28\xb5\x2f\xfd|\xd0\xcf\x11\xe0"
    rb"|\x7fELF|OggS\0|ID3[\x02-\x04]|\0...ftyp|\x1a\x45\xdf\xa3|wOF[F2]",
    re.DOTALL,
)
_CONTROL = re.compile(r"[\x01-\x08\x0e-\x1a\x1c-\x1f]")
_PROLOGUE = re.compile(r"(?:[\s\0\ufeff]+|<\?.*?>|<!--.*?(?:-->|\Z))*+", re.DOTALL)
_DOCUMENT = re.compile(
    r"<(!doctype\s+html|html|head|body|title|meta|link|script|style|iframe|frameset|table|div|main"
    r"|article|section|header|nav|form|center|font|h[1-6]|ul|br|p|a|b)[\s/>]",
    re.IGNORECASE,
)
_OTHER_DOCUMENT = re.compile(
    r"""<(urlset|sitemapindex|rss|feed|rdf:RDF)[\s>]|(\[\s*)?\{\s*"[^"]*"\s*:"""
)


def decode(body: bytes, content_type: str = "") -> str:
    """The text of a page. It never fails: bytes that mean nothing become U+FFFD."""
    if (text := _by_first_bytes(body)) is not None:
        return text
    if body.isascii() and b"\x1b" not in body:
        return body.decode("ascii")

    charset = _CHARSET.search(content_type)
    header = resolve_encoding(charset[1]) if charset else None
    labels = [
        label
        for label in (header, html_body_declared_encoding(body))
        if label and not label.startswith(_NOT_ASCII_BASED)
    ]
    if body.isascii():
        japanese = b"\x1b$B" in body or b"\x1b$@" in body
        return to_unicode(body, "iso-2022-jp" if japanese else "utf-8")
    try:
        text, errors = body.decode(), 0
    except UnicodeDecodeError:
        text = body.decode(errors="replace")
        errors = text.count("\ufffd") - body.count("\ufffd".encode())
    multibyte = bool(labels) and labels[0].startswith(_MULTIBYTE)
    if not errors and not multibyte:
        return text

    sound = len(text) - len(text.encode("ascii", errors="ignore")) - errors
    # Other encodings rarely form valid UTF-8, though a few Chinese characters can by chance.
    if multibyte and sound < 8 and "\ufffd" not in (labelled := to_unicode(body, labels[0])):
        return labelled
    if sound >= 2 * errors or sound == errors == 1:
        return text
    legacy = [label for label in labels if label != "utf-8"]
    if labels[:1] == ["utf-8"] and (sound >= errors or (errors < 4 and not legacy)):
        return text
    return to_unicode(body, legacy[0] if legacy else _detect(body))


def to_utf8(body: bytes, content_type: str = "") -> bytes:
    """`decode(body, content_type).encode()`, without the work where that is `body` itself."""
    if b"\0" not in body[:2] and not body.startswith(BOM_UTF8):
        if body.isascii() and b"\x1b" not in body:
            return body
        # With this many bytes in well-formed sequences, no label would be believed instead.
        with suppress(UnicodeDecodeError):
            if len(body) - len(body.decode()) >= 24:
                return body
    return decode(body, content_type).encode()


def _by_first_bytes(body: bytes) -> str | None:
    """The text, if a byte order mark or the zero bytes of UTF-16 settle its encoding."""
    for mark, encoding in _BYTE_ORDER_MARKS.items():
        if body.startswith(mark):
            return body[len(mark) :].decode(encoding, errors="replace")
    even, odd = body[0:64:2].count(0), body[1:64:2].count(0)
    if max(even, odd) >= 3 and min(even, odd) * 8 <= max(even, odd) and 0 in body[:2]:
        return body.decode("utf-16-le" if odd > even else "utf-16-be", errors="replace")
    return None


def _detect(body: bytes) -> str:
    """The likeliest legacy encoding, judged on the stretches of text that are not ASCII."""
    stretches = body.replace(b"<", b"\n").replace(b">", b"\n").split(b"\n")
    sample = b"\n".join(stretch for stretch in stretches if not stretch.isascii()) + b"\n"
    # A cut inside a character would rule out the right encoding.
    if space := re.compile(rb"\s").search(sample, _SAMPLE_BYTES):
        sample = sample[: space.end()]
    encoding = html_encoding(None, sample)
    lang = _LANG.search(body, 0, 2048)
    language = lang[1].decode().lower() if lang else None
    # One or two lone accents or signs fit any alphabet, and Western text is the most common.
    if len(set(re.findall(rb"[\x80-\xff]", sample))) <= 2 and not _ADJACENT.search(sample):
        encoding = "cp1252"
    # The Latin encodings differ in a few letters, which leaves the function words readable.
    if encoding in _LATIN:
        language = detect(to_unicode(sample, encoding)) or language
    if language is None or language in _WESTERN:
        return "cp1252" if language and encoding in _LATIN else encoding
    return html_encoding(None, sample, url=f"http://example.{_COUNTRIES.get(language, language)}/")


def is_html(body: bytes, content_type: str) -> bool:
    """Whether a reply is a page, told by its type and its first kilobyte or two."""
    head = body[:2048]
    media_type = re.split(r"[;,\s]", content_type.strip().lower())[0]
    vague = media_type in _VAGUE_TYPES or "/" not in media_type
    if not head or not (vague or media_type in _PAGE_TYPES) or _SIGNATURE.match(head):
        return False
    text = _by_first_bytes(head) or head.decode("latin-1")
    content = _PROLOGUE.sub("", text, count=1)
    if _DOCUMENT.match(content):
        return True
    if vague:
        # A long comment can fill the whole head; only XML has other things to say after one.
        return not content and "<!--" in text and "<?xml" not in text and "xml" not in media_type
    binary = len(_CONTROL.findall(text)) > max(2, len(text) / 50) or text.count("\0") > 256
    return not binary and not _OTHER_DOCUMENT.match(content)
