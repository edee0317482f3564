"""Sitemaps and feeds: lists of a site's pages, with hints of when each last changed."""

import re
from calendar import monthrange
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from html import escape, unescape
from io import BytesIO
from itertools import islice

from lxml import etree  # type: ignore[import-untyped]

from sitevec.crawler.web.inflate import inflate
from sitevec.features.base.errors import LimitError
from sitevec.features.base.limits import MAX_SITEMAP_BYTES, MAX_SITEMAP_ENTRIES, MAX_URL_LENGTH
from sitevec.features.base.urls import absolute
from sitevec.features.page.encoding import decode

_MAX_TAGS = 100 * MAX_SITEMAP_ENTRIES
_XML_BASE = "{http://www.w3.org/XML/1998/namespace}base"
_ROOT = re.compile(r"<(?:[\w-]{1,32}:)?(urlset|sitemapindex|rss|RDF|feed)[\s/>]")
_PROLOGUE = re.compile(
    r"(?:[^<]+|<\?.*?>|<!--.*?-->|<!DOCTYPE[^\[>]*+(?:\[.*?\]\s*)?>)*+", re.DOTALL
)
_NOTICE_BYTES = 2**16
_ANY_ROOT = re.compile(rf"{_ROOT.pattern}|(?i:<(?:!doctype\s+html|html|head|body|title|svg)\b)")
_AMPERSAND = re.compile(r"<!\[CDATA\[.*?(?:\]\]>|\Z)|&(#?\w{1,8};)?", re.DOTALL)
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
    root = _ANY_ROOT.search(text, 0, _NOTICE_BYTES)
    return root if root and root[1] else None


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
    entries = _distinct(_read_xml(text[root.start() :], _ENTRY_TAGS.get(root[1], "item"), url))
    return Sitemap([], entries) if root[1] == "sitemapindex" else Sitemap(entries, [])


def _read_xml(text: str, entry_tag: str, url: str) -> Iterator[Entry | None]:
    """The text begins at its root element, so it has no DTD and can declare no entity."""
    if text.count("<") + text.count("=") + text.count("&") > _MAX_TAGS:
        raise LimitError(f"the sitemap has more than {_MAX_TAGS:,} tags, attributes and entities")
    text = text[: text.rfind(">") + 1]  # A file that was cut short may end in half a URL.
    text = _AMPERSAND.sub(_mend_reference, text)
    file = BytesIO(text.encode())
    events = etree.iterparse(file, recover=True, resolve_entities=False, no_network=True)
    try:
        for _, element in events:
            if _name(element) == entry_tag and len(element):
                yield _read_entry(element, url)
                element.clear()
    except etree.XMLSyntaxError:
        return


def _mend_reference(match: re.Match[str]) -> str:
    """Feeds are full of bare ampersands and HTML's entities, which XML does not know."""
    return match[0] if match[0].startswith("<") else escape(unescape(match[0]))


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
        if text and (child.prefix == element.prefix or name in _DATE_TAGS):
            texts.setdefault(name, text)
            holders.setdefault(name, child)
    best = next((name for name in ("loc", "link", "href", "guid", "file") if name in texts), None)
    if best is None:
        return None
    for holder in reversed([holders[best], *holders[best].iterancestors()]):
        if base := holder.get(_XML_BASE):
            url = absolute(base, url) or url
    dates = (_timestamp(texts[name]) for name in _DATE_TAGS if name in texts)
    return _entry(texts[best], url, next((date for date in dates if date is not None), None))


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
