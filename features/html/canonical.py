"""The URL that a page names as its canonical one."""

from sitevec.features.base.urls import url_key
from sitevec.features.html.page import Page


def canonical_url(page: Page) -> str | None:
    for node in page.referrers["link"]:
        attributes = node.attributes
        if "canonical" in (attributes.get("rel") or "").lower().split():
            return page.resolve((attributes.get("href") or "").strip())
    return None


def canonical_key(page: Page) -> int | None:
    """The key of that URL. None if the page names none, or itself."""
    url = canonical_url(page)
    return url_key(url) if url and url_key(url) != url_key(page.url) else None
