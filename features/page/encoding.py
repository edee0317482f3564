"""Bytes to text, and whether they are a page at all."""

import re
from codecs import BOM_UTF8
from functools import lru_cache

from w3lib.encoding import html_to_unicode

SNIFFED_BYTES = 2048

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


def decode(body: bytes, content_type: str = "", url: str | None = None) -> str:
    """The text as a browser reads it. The URL's top-level domain is a hint for unlabelled bytes."""
    return html_to_unicode(content_type, body, url=url)[1]


def to_utf8(html: bytes | str, content_type: str, url: str) -> tuple[str, bytes]:
    """The encoding that a page came in, and the page in UTF-8, without a byte order mark."""
    if isinstance(html, str):
        encoding, text = "utf-8", html
    else:
        encoding, text = html_to_unicode(content_type, html, url=url)
        if encoding == "utf-8" and "\ufffd" not in text and not html.startswith(BOM_UTF8):
            return encoding, html
    # Text that was read from a file may still have its byte order mark.
    return encoding, text.removeprefix("\ufeff").encode(errors="xmlcharrefreplace")


def is_html(body: bytes, content_type: str) -> bool:
    """Whether a reply is a page, told by its type and its first kilobyte or two."""
    return _starts_a_page(body[:SNIFFED_BYTES], content_type)


@lru_cache(maxsize=256)  # A crawl asks as the first bytes arrive, and again after the last.
def _starts_a_page(head: bytes, content_type: str) -> bool:
    media_type = re.split(r"[;,\s]", content_type.strip().lower())[0]
    vague = media_type in _VAGUE_TYPES or "/" not in media_type
    if not head or not (vague or media_type in _PAGE_TYPES) or _SIGNATURE.match(head):
        return False
    text = decode(head, content_type)
    content = _PROLOGUE.sub("", text, count=1)
    if _DOCUMENT.match(content):
        return True
    if vague:
        # A long comment can fill the whole head; only XML has other things to say after one.
        return not content and "<!--" in text and "<?xml" not in text and "xml" not in media_type
    binary = len(_CONTROL.findall(text)) > max(2, len(text) / 50) or text.count("\0") > 256
    return not binary and not _OTHER_DOCUMENT.match(content)
