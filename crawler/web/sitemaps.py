"""Sitemaps and feeds: lists of a site's pages, with hints of when each last changed."""

import re
from calendar import monthrange
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from html import unescape
from itertools import chain, islice, pairwise

from lxml import etree  # type: ignore[import-untyped]

from sitevec.crawler.web.inflate import inflate
from sitevec.features.base.errors import LimitError
from sitevec.features.base.limits import MAX_SITEMAP_BYTES, MAX_SITEMAP_ENTRIES, MAX_URL_LENGTH
from sitevec.features.base.urls import absolute
from sitevec.features.page.encoding import decode

_MAX_TAGS = 100 * MAX_SITEMAP_ENTRIES
_XML_BASE = "{http://www.w3.org/XML/1998/namespace}base"
_ROOT = re.compile(r"<(?P<prefix>[\w-]{1,32}:)?(?P<name>urlset|sitemapindex|rss|RDF|feed)[\s/>]")
_PROLOGUE = re.compile(r"(?:\s+|<\?.*?>|<!--.*?-->|<!DOCTYPE[^\[>]*+(?:\[.*?\]\s*)?>)*+", re.DOTALL)
_NOTICE_BYTES = 2**16
# PDFs and pictures describe themselves in XMP, whose root is that of an RSS 1.0 feed.
_OTHER_START = r"(?i:<(?:!doctype\s+html|html|head|body|title|svg|\?xpacket|x:xmpmeta)\b)|%PDF-"
_COMMENT = r"<!--(?:(?!<!--|-->).)*+-->"
_ANY_ROOT = re.compile(f"(?P<comment>{_COMMENT})|{_ROOT.pattern}|{_OTHER_START}", re.DOTALL)
_NOT_MARKUP = re.compile(
    r"<!\[CDATA\[(?P<literal>.*?)(?:\]\]>|\Z)"
    r"|(?P<reference>&(?:#?\w{1,8};)?|<(?![\w/!?]))"
    rf"|{_COMMENT}|[\0-\x08\x0b\x0c\x0e-\x1f]",
    re.DOTALL,
)
# After any error libxml2 drops `&amp;` and `&lt;`, but it still reads these.
_AS_TEXT = str.maketrans({"&": "&#38;", "<": "&#60;", ">": "&#62;"})
_ENTRY_TAGS = {"urlset": "url", "sitemapindex": "sitemap", "feed": "entry"}  # RSS has items
_DATE_TAGS = ("lastmod", "updated", "modified", "pubdate", "date", "published")
_PERIOD = re.compile(
    r"(?P<year>\d{4})(?:-(?P<month>\d\d?)(?:-(?P<day>\d\d?)(?P<zone>Z|[+-]\d\d:\d\d)?)?)?"
)


@dataclass(frozen=True)
class Entry:
    url: str
    modified: float | None = None  # Seconds since the epoch.


@dataclass(frozen=True)
class Sitemap:
    pages: list[Entry]
    sitemaps: list[Entry]  # Those that an index names.


def may_be_sitemap(head: bytes, any_form: bool) -> bool:
    """Told from the first bytes. Without `any_form`, only plain XML counts."""
    start = head[:2048].replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe \t\r\n").lower()
    if any_form and start.startswith((b"<", b"\x1f\x8b", b"http", b"#")):
        return True
    return re.search(rb"<(?:\w+:)?(?:urlset|sitemapindex|rss|feed|rdf)\b", start) is not None


def has_sitemap_root(body: bytes) -> bool:
    """Whether this is a sitemap or feed in XML, though PHP's messages make it look like a page."""
    return _root_after_notice(body[:_NOTICE_BYTES].decode("latin-1")) is not None


def _root_after_notice(text: str) -> re.Match[str] | None:
    starts = _ANY_ROOT.finditer(text, 0, _NOTICE_BYTES)
    root = next((start for start in starts if not start["comment"]), None)
    return root if root and root["name"] else None


def read_sitemap(body: bytes, url: str) -> Sitemap | None:
    """A sitemap, sitemap index, list of URLs or feed, gzipped or not; None for anything else."""
    if len(body := inflate(body, "gzip", MAX_SITEMAP_BYTES)) > MAX_SITEMAP_BYTES:
        raise LimitError(f"the sitemap is larger than {MAX_SITEMAP_BYTES // 2**20} MiB")
    text = decode(body)
    if re.match(r"\s*+(?:#.*+\s*+)*+https?://", text, re.IGNORECASE):
        lines = (match[0].strip() for match in re.finditer(r"[^\s][^\r\n]*", text))
        return Sitemap(_distinct(_entry(line, None, None) for line in lines), [])
    prologue = _PROLOGUE.match(text)
    root = _ROOT.match(text, prologue.end() if prologue else 0) or _root_after_notice(text)
    if root is None:
        return None
    entry_tag = f"(?:{root['prefix'] or ''})?{_ENTRY_TAGS.get(root['name'], 'item')}"
    entries = _distinct(_read_xml(text[root.start() :], entry_tag, url))
    return Sitemap([], entries) if root["name"] == "sitemapindex" else Sitemap(entries, [])


def _read_xml(text: str, entry_tag: str, url: str) -> Iterator[Entry | None]:
    """The text begins at its root element, so it has no DTD and can declare no entity."""
    if text.count("<") + text.count("=") + text.count("&") > _MAX_TAGS:
        raise LimitError(f"the sitemap has more than {_MAX_TAGS:,} tags, attributes and entities")
    text = text[: text.rfind(">") + 1]  # A file that was cut short may end in half a URL.
    text = _NOT_MARKUP.sub(_mend, text)
    starts = (found.start() for found in re.finditer(rf"<{entry_tag}[\s>]", text, re.IGNORECASE))
    parser = etree.XMLParser(recover=True, resolve_entities=False, no_network=True)
    # Each entry is parsed alone, so that a fault in one costs no other.
    pieces = (text[start:end] for start, end in pairwise(chain([0], starts, [len(text)])))
    elements = (
        etree.fromstring(piece.encode(errors="replace") or b" ", parser) for piece in pieces
    )
    if (root := next(elements)) is not None:
        url = _base(url, root, *(child for child in root if _name(child) == "channel"))
    for element in elements:
        yield None if element is None else _read_entry(element, url)


def _mend(match: re.Match[str]) -> str:
    """Feeds are full of bare `&` and `<`, and of HTML's entities, which XML does not know."""
    return (match["literal"] or unescape(match["reference"] or "")).translate(_AS_TEXT)


def _read_entry(element: etree._Element, url: str) -> Entry | None:
    texts: dict[str, str] = {}
    holders: dict[str, etree._Element] = {}
    for child in element:
        name, text = _name(child), (child.text or "").strip()
        if name == "link" and not text and child.get("rel", "alternate") == "alternate":
            name, text = (
                "href" if "html" in child.get("type", "html") else "file",
                child.get("href"),
            )
        if name == "guid" and (child.get("isPermaLink") == "false" or "://" not in text):
            continue
        # An extension's element, such as <image:loc>, does not name the page.
        if text and (_prefix(child) == _prefix(element) or name in _DATE_TAGS):
            texts.setdefault(name, text)
            holders.setdefault(name, child)
    best = next((name for name in ("loc", "link", "href", "guid", "file") if name in texts), None)
    if best is None:
        return None
    url = _base(url, element, holders[best])
    dates = (_timestamp(texts[name]) for name in _DATE_TAGS if name in texts)
    return _entry(texts[best], url, next((date for date in dates if date is not None), None))


def _base(url: str, *outermost_first: etree._Element) -> str:
    for element in outermost_first:
        if base := element.get(_XML_BASE):
            url = absolute(base, url) or url
    return url


def _prefix(element: etree._Element) -> str:
    """A prefix that the entry itself does not declare stays in the tag."""
    return element.prefix or str(element.tag).rpartition("}")[2].rpartition(":")[0]


def _name(element: etree._Element) -> str:
    return str(element.tag).rpartition("}")[2].rpartition(":")[2].lower()


def _entry(reference: str, base: str | None, modified: float | None) -> Entry | None:
    url = absolute(reference, base) if len(reference) <= MAX_URL_LENGTH else None
    return Entry(url, modified) if url else None


def _distinct(entries: Iterable[Entry | None]) -> list[Entry]:
    found = list(islice(entries, MAX_SITEMAP_ENTRIES + 1))
    if len(found) > MAX_SITEMAP_ENTRIES:
        raise LimitError(f"the sitemap has more than {MAX_SITEMAP_ENTRIES:,} entries")
    first: dict[str, Entry] = {}
    for entry in filter(None, found):
        first.setdefault(entry.url, entry)
    return list(first.values())


def _timestamp(text: str) -> float | None:
    """A W3C or an RFC 822 date. One that names no zone is taken as UTC."""
    for parse in (_end_of_period, datetime.fromisoformat, parsedate_to_datetime):
        try:
            moment = parse(text.upper())
            return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
        except (ValueError, OverflowError):
            continue
    return None


def _end_of_period(text: str) -> datetime:
    """A year, month or day with no time. The edit may have come as late as its last second."""
    if not (period := _PERIOD.fullmatch(text)):
        raise ValueError(text)
    year, month = int(period["year"]), int(period["month"] or 12)
    day = int(period["day"] or monthrange(year, month)[1])
    return datetime.fromisoformat(f"{year:04}-{month:02}-{day:02}T23:59:59{period['zone'] or ''}")
