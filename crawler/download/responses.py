"""What an HTTP response means for its lease, short of being a page."""

import time
from email.utils import mktime_tz, parsedate_tz
from urllib.parse import quote_from_bytes

from scrapy.http import Response

from sitevec.crawler.frontier.outcomes import Failed, Lease, Outcome, Redirected, Skipped, Unchanged
from sitevec.features.base.urls import absolute
from sitevec.features.store.pages import Download

REDIRECTS = (301, 302, 303, 307, 308)
_ASCII = bytes(range(32, 127))


def header(response: Response, name: str) -> str:
    return (response.headers.get(name) or b"").decode("latin-1").replace("\0", "")


def validator(response: Response, name: str) -> str | None:
    """A header that is sent back to ask whether the page changed."""
    value = header(response, name)
    return value if 0 < len(value) <= 1024 and value.isascii() and value.isprintable() else None


def download_of(response: Response, url: str, fetched_at: float | None = None) -> Download:
    return Download(
        url,
        response.body,
        header(response, "Content-Type"),
        fetched_at or time.time(),
        validator(response, "ETag"),
        validator(response, "Last-Modified"),
    )


def outcome_of(response: Response, lease: Lease) -> Outcome:
    """The outcome of any status but 200."""
    status = response.status
    if status == 304 and (lease.etag or lease.modified):
        return Unchanged(lease)
    if status in REDIRECTS and header(response, "Location"):
        target = redirect_target(response)
        if target is None:
            return Skipped(lease, "redirects to something that is not an http(s) URL")
        return Redirected(lease, target, permanent=status in (301, 308))
    if is_transient(status):
        return Failed(lease, f"HTTP {status}", transient=True, retry_after=retry_after(response))
    return Failed(lease, f"HTTP {status}", removes=status in (404, 410))


def is_transient(status: int) -> bool:
    return status in (408, 429) or status >= 500


def redirect_target(response: Response) -> str | None:
    # Bytes outside ASCII go back to the server as they came, whatever their encoding.
    location = quote_from_bytes(response.headers.get("Location") or b"", _ASCII)
    return absolute(location, response.url) if location else None


def retry_after(response: Response) -> float:
    value = header(response, "Retry-After").strip()
    if value.isascii() and value.replace(".", "", 1).isdigit():
        return float(value)
    until = _http_date(value)
    # Counted on the server's clock, which may differ from ours.
    now = _http_date(header(response, "Date")) or time.time()
    return max(0, until - now) if until else 0


def _http_date(text: str) -> float | None:
    try:
        parsed = parsedate_tz(text)
        return mktime_tz((*parsed[:9], parsed[9] or 0)) if parsed else None
    except (ValueError, OverflowError):
        return None
