"""What an HTTP response means for its lease, short of being a page."""

import time
from email.utils import mktime_tz, parsedate_tz
from urllib.parse import quote_from_bytes

from scrapy.crawler import Crawler
from scrapy.http import Response

from sitevec.crawler.frontier import leases
from sitevec.crawler.frontier.leases import Failed, Lease, Outcome, Redirected, Skipped, Unchanged
from sitevec.features.base.urls import absolute
from sitevec.features.page.link_header import without_hints
from sitevec.features.store import causes
from sitevec.features.store.pages import Download

_REDIRECTS = (301, 302, 303, 307, 308)
PERMANENT_REDIRECTS = (301, 308)
PAGE_STATUSES = (200, 203)  # 203 is a 200 that came through a proxy.
_CAUSES = {
    **dict.fromkeys((401, 403), causes.DENIED),
    **dict.fromkeys((404, 410), causes.GONE),
    500: causes.SERVER_ERROR,
}


def header(response: Response, name: str) -> str:
    return (response.headers.get(name) or b"").decode("latin-1").replace("\0", "")


def robots_tags(response: Response) -> list[str]:
    return [value.decode("latin-1") for value in response.headers.getlist("X-Robots-Tag")]


def link_header(response: Response) -> str:
    values = response.headers.getlist("Link")
    return without_hints(escape_bytes(b", ".join(values).replace(b"\t", b" "))) if values else ""


def escape_bytes(value: bytes) -> str:
    """With all but printable ASCII percent-encoded."""
    return quote_from_bytes(value, bytes(range(32, 127)))


def validator(response: Response, name: str) -> str | None:
    """A header that is sent back to ask whether the page changed."""
    value = header(response, name)
    return value if 0 < len(value) <= 1024 and value.isascii() and value.isprintable() else None


def lease_of(response: object) -> Lease | None:
    """Scrapy's signals may give a Failure or None in place of a response."""
    lease: Lease | None = getattr(response, "meta", {}).get("lease")
    return lease


def end_lease(crawler: Crawler, outcome: Outcome, response: Response | None = None) -> None:
    if response and "cached" in response.flags and "download_latency" not in response.meta:
        outcome.contacted = False
    crawler.signals.send_catch_log(leases.lease_ended, outcome=outcome)


def download_of(response: Response, url: str) -> Download:
    fetched_at = response.meta.get("saved_at") or time.time()
    validators = validator(response, "ETag"), validator(response, "Last-Modified")
    content_type, link = header(response, "Content-Type"), link_header(response)
    return Download(url, response.body, content_type, fetched_at, *validators, link)


def outcome_of(response: Response, lease: Lease) -> Outcome:
    """The outcome of a status that brings no page."""
    status = response.status
    if status == 304 and (lease.etag or lease.modified):
        return Unchanged(lease)
    if target := redirect_target(response):
        is_permanent = status in PERMANENT_REDIRECTS
        return Redirected(lease, target, is_permanent, "Set-Cookie" in response.headers)
    if status in _REDIRECTS and header(response, "Location"):
        elsewhere = "redirects to something that is not an http(s) URL"
        return Skipped(lease, causes.BAD_REDIRECT.about(elsewhere))
    wait = retry_after(response)
    # Some rate limiters answer 403, and say when to come back.
    may_pass = is_transient(status) or (status == 403 and wait > 0)
    return Failed(lease, cause_of_status(status), may_pass, wait)


def cause_of_status(status: int) -> causes.Cause:
    return _CAUSES.get(status, causes.HTTP_STATUS).about(status)


def is_transient(status: int) -> bool:
    return status in (408, 429) or status >= 500


def redirect_target(response: Response) -> str | None:
    # Bytes outside ASCII go back to the server as they came, whatever their encoding.
    location = escape_bytes(response.headers.get("Location") or b"")
    return absolute(location, response.url) if location and response.status in _REDIRECTS else None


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
