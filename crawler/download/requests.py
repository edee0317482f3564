"""The requests that sitevec makes, and what their `meta` holds.

`lease`: the frontier's lease, on a request for a page. `want`: what kind of body is of use.
`network`: the kind of address that named the URL, and after the download the one that answered.
`leased`: on a request that is made in place of a lease's own.
"""

import re
from collections.abc import Callable
from enum import Enum, auto
from typing import Any

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response

from sitevec.crawler.download.errors import Refused
from sitevec.crawler.download.responses import redirect_target
from sitevec.crawler.frontier.leases import Lease
from sitevec.crawler.web.errors import FetchError
from sitevec.features.base.limits import MAX_SITEMAP_BYTES
from sitevec.features.base.urls import absolute
from sitevec.features.store import causes

_MAX_HOPS = 5
_CODING_SUFFIX = re.compile(r'-(?:gzip|br|zstd|deflate)(?="?$)')
# Redirects, retries and error statuses become outcomes, so Scrapy's middlewares leave them alone.
_META = dict.fromkeys(
    ("dont_redirect", "dont_retry", "handle_httpstatus_all", "download_fail_on_dataloss"), True
)


class Want(Enum):
    PAGE = auto()  # or a sitemap or feed in XML
    PAGE_OR_SITEMAP = auto()  # in any form
    ROBOTS = auto()
    RESOURCE = auto()  # a rendered page's script or data


PAGES = (Want.PAGE, Want.PAGE_OR_SITEMAP)


def request_for(lease: Lease, errback: Callable[..., Any], template: Request | None) -> Request:
    """`template` is a request for the same URL that a user's middleware made."""
    want = Want.PAGE_OR_SITEMAP if lease.is_sitemap or lease.depth == 0 else Want.PAGE
    meta = {**_meta(want, lease.network), "lease": lease}
    if template:
        return template.replace(meta=template.meta | meta, errback=errback)
    conditions = {"If-None-Match": _etags(lease.etag), "If-Modified-Since": lease.modified}
    headers = {name: value for name, value in conditions.items() if value}
    # A damaged stretch of an archive has a file's name for its URL.
    url = lease.url if "://" in lease.url else "data:,"
    return Request(url, headers=headers, meta=meta, errback=errback, dont_filter=True)


def _etags(etag: str | None) -> str | None:
    """Apache adds "-gzip" to the tag of a compressed page, but compares with the plain one."""
    plain = etag and _CODING_SUFFIX.sub("", etag)
    return etag if plain == etag else f"{etag}, {plain}"


def _meta(want: Want, network: int) -> dict[str, Any]:
    meta = {**_META, "verbatim_url": True, "want": want, "network": network}
    if want in (Want.PAGE_OR_SITEMAP, Want.ROBOTS):
        meta["download_maxsize"] = MAX_SITEMAP_BYTES
    return meta


async def download(
    crawler: Crawler,
    url: str,
    want: Want,
    network: int,
    permits: Callable[[str], bool] = bool,
    *,
    leased: bool = False,
) -> Response:
    """Fetch what is no page through the middlewares, following the redirects that are permitted."""
    for hop in range(_MAX_HOPS + 1):
        if not absolute(url) or not permits(url):
            raise Refused(causes.EXCLUDED)
        meta = _meta(want, network) | {"dont_obey_robotstxt": want is Want.ROBOTS}
        meta["leased"] = leased and not hop
        try:
            response = await crawler.engine.download_async(Request(url, meta=meta))
        except Refused as error:
            # After a redirect, the first host has seen a request.
            raise FetchError(error.cause) if hop else error from None
        if (target := redirect_target(response)) is None:
            break
        url, network = target, response.meta.get("network", network)
    return response
