"""What a page asks of robots: not to be stored or followed, to go elsewhere, to read its feeds."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field

from sitevec.crawler.web.robots import product_token
from sitevec.features.html.page import Page

_REFRESH = re.compile(
    r"""\s*0*(?:0|(?=\.))(?:\.[\d.]*)?\s*[;,\s]\s*(?:url\s*=\s*)?(?:"([^"]*)|'([^']*)|(.*))""",
    re.IGNORECASE | re.DOTALL,
)
# These take a value after a colon, and so look like the name of an agent.
_WITH_VALUE = re.compile(r"max-|unavailable_after|.*\d")
_FEED_TYPES = ("application/rss+xml", "application/atom+xml")


@dataclass(slots=True)
class Directives:
    noindex: bool = False
    nofollow: bool = False
    refresh: str | None = None  # only an immediate refresh is a redirect
    feeds: list[str] = field(default_factory=list)

    def obey(self, rules: str) -> None:
        given = set(re.split(r"[,;\s]+", re.sub(r":\s*\w+", "", rules.lower())))
        self.noindex |= not given.isdisjoint(("noindex", "none"))
        self.nofollow |= not given.isdisjoint(("nofollow", "none"))


def read_directives(page: Page, agent: str, robots_tags: Iterable[str], refresh: str) -> Directives:
    """`robots_tags` and `refresh` are the X-Robots-Tag and Refresh headers."""
    product = product_token(agent)
    directives = Directives(refresh=_refresh_target(page, refresh) if refresh else None)
    for tag in robots_tags:
        addressee = product
        for rule in tag.lower().split(","):
            name, colon, rest = rule.partition(":")
            if colon and not _WITH_VALUE.match(name.strip()):
                addressee, rule = name.strip(), rest
            if addressee in (product, "robots", "*"):
                directives.obey(rule)
    for node in page.tree.css("meta[name], meta[http-equiv], link[type]"):
        attributes = node.attributes
        content = attributes.get("content") or ""
        if (attributes.get("name") or "").strip().lower() in ("robots", product):
            directives.obey(content)
        elif (attributes.get("http-equiv") or "").lower() == "refresh":
            if not (node.parent and node.parent.tag == "noscript"):
                directives.refresh = directives.refresh or _refresh_target(page, content)
        elif (attributes.get("type") or "").lower() in _FEED_TYPES:
            # Blogs give every post a feed of its comments, which would double the requests.
            of_comments = re.search("[ck]omment|coment", (attributes.get("title") or "").lower())
            if not of_comments and (url := page.resolve(attributes.get("href") or "")):
                directives.feeds.append(url)
    return directives


def _refresh_target(page: Page, content: str) -> str | None:
    found = _REFRESH.match(content)
    target = page.resolve("".join(found.groups("")).strip()) if found else None
    return target if target != page.url else None
