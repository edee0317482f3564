"""Reading a reply's body: only when it can be of use, and only up to the size limit."""

import re
from enum import Enum, auto

from aiohttp import ClientResponse

from sitevec.crawler.download.errors import too_large
from sitevec.crawler.web.inflate import inflate
from sitevec.features.base.limits import MAX_SITEMAP_BYTES
from sitevec.features.html.encoding import is_html

_MAX_ROBOTS_BYTES = 2**20
_SNIFFED_BYTES = 2048
_DRAINED_BYTES = 2**16
_NEVER_A_PAGE = re.compile(r"\s*(?:image|audio|video|font)/", re.IGNORECASE)


class Want(Enum):
    PAGE = auto()  # or a sitemap or feed in XML
    LISTING = auto()  # a page, or a sitemap in any form
    ROBOTS = auto()
    ANYTHING = auto()


async def read_body(reply: ClientResponse, want: Want, limit: int) -> bytes | None:
    """The body, with its Content-Encoding undone. None if it was dropped unread."""
    content_type = reply.headers.get("Content-Type", "")
    encoding = reply.headers.get("Content-Encoding", "")
    if not 200 <= reply.status < 300:
        # Reading a short error page keeps the connection for the next request.
        body = await _read(reply, b"", _DRAINED_BYTES)
        return body if len(body) <= _DRAINED_BYTES and not encoding else None
    if want is Want.ROBOTS and not encoding:
        return await _read(reply, b"", _MAX_ROBOTS_BYTES)
    head = b""
    if want in (Want.PAGE, Want.LISTING):
        if _NEVER_A_PAGE.match(content_type):
            return None
        if not encoding:
            head = await _read(reply, b"", _SNIFFED_BYTES)
            if head and not is_html(head, content_type) and not may_be_listing(head, want):
                return None
    if want is Want.LISTING and "html" not in content_type.lower():
        limit = max(limit, MAX_SITEMAP_BYTES)
    if (reply.content_length or 0) > limit or len(body := await _read(reply, head, limit)) > limit:
        raise too_large(limit)
    return inflate(body, encoding, limit) if encoding else body


def may_be_listing(head: bytes, want: Want) -> bool:
    start = head[:_SNIFFED_BYTES].replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe \t\r\n").lower()
    if want is Want.LISTING:
        return start.startswith((b"<", b"\x1f\x8b", b"http", b"#"))
    return re.search(rb"<(?:\w+:)?(?:urlset|sitemapindex|rss|feed|rdf)\b", start) is not None


async def _read(reply: ClientResponse, head: bytes, limit: int) -> bytes:
    """Read to the end, or to just past the limit."""
    parts, size = [head], len(head)
    while size <= limit and (chunk := await reply.content.readany()):
        parts.append(chunk)
        size += len(chunk)
    return b"".join(parts)
