"""What a page says about itself to search engines and social networks."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from sitevec.features.html.page import Page

_TAGS = 'meta[property], [name^="og:"], [name=description], link[rel=canonical]'


class About(NamedTuple):
    title: str
    summary: str = ""
    kind: str = ""
    """Words that hint at the kind of page: its type, and the start of the path that it claims."""


def about(page: Page) -> About:
    tags = head.css(_TAGS) if (head := page.tree.head) else ()
    return read_tags(page.title, (tag.attributes for tag in tags))


def read_tags(title: str, tags: Iterable[Mapping[str, str | None]]) -> About:
    kind = summary = address = dated = ""
    for tag in tags:
        name = tag.get("property") or tag.get("name") or tag.get("rel")
        value = tag.get("content") or tag.get("href") or ""
        if name == "og:type":
            kind = f" <{value[:20]}"
        elif name in ("og:url", "canonical"):
            address = value
        elif name in ("description", "og:description"):
            summary = summary or value[:500]
        elif name == "article:published_time":
            dated = " <dated"
    if address:
        # The page's own URL is not used, so that two copies of a page have the same text.
        path = address[:200].rstrip("/").split("/")[3:]
        kind += f" <path{len(path)} {' '.join(path[:2])[:24]}"
    return About(title, summary, kind + dated)
