"""What a page asks of robots: not to be stored or followed, to go elsewhere, to read on."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field

from sitevec.crawler.web.robots import product_token
from sitevec.features.page.document import Page

_REFRESH = re.compile(
    r"""\s*(\d+|(?=\.))(?:\.[\d.]*)?\s*[;,\s]\s*(?:url\s*=\s*)?(?:"([^"]*)|'([^']*)|(.*))""",
    re.IGNORECASE | re.DOTALL,
)
# Rules that take a value have a colon too, and so has the time in the date of one.
_NOT_AN_AGENT = re.compile(r"max-|unavailable_after|.*\s\d\d?$")
_FEED_TYPES = ("application/rss+xml", "application/atom+xml")
_SEQUENCE = {"next", "prev", "previous"}


@dataclass(slots=True)
class Directives:
    noindex: bool = False
    nofollow: bool = False
    refresh: str | None = None  # only an immediate refresh is a redirect
    delayed_refresh: str | None = None
    feeds: list[str] = field(default_factory=list)
    links: list[str] = field(default_factory=list)  # those that no `<a>` need hold

    def obey(self, rules: str) -> None:
        given = set(re.split(r"[,;\s]+", re.sub(r":\s*\w+", "", rules.lower())))
        self.noindex |= not given.isdisjoint(("noindex", "none"))
        self.nofollow |= not given.isdisjoint(("nofollow", "none"))


def header_directives(agent: str, robots_tags: Iterable[str]) -> Directives:
    """What the X-Robots-Tag headers ask. `name:` addresses the rules after it to one agent."""
    directives, product = Directives(), product_token(agent)
    for tag in robots_tags:
        addressee = product
        for rule in tag.lower().split(","):
            name, colon, rest = (part.strip() for part in rule.partition(":"))
            if colon and not _NOT_AN_AGENT.match(name):
                addressee, rule = product_token(name), rest
            if addressee in (product, "robots", "*"):
                directives.obey(rule)
    return directives


def read_directives(page: Page, agent: str, robots_tags: Iterable[str], refresh: str) -> Directives:
    """`robots_tags` and `refresh` are the X-Robots-Tag and Refresh headers."""
    directives, product = header_directives(agent, robots_tags), product_token(agent)
    _read_refresh(directives, page, refresh)
    for node in page.referrers["meta"]:
        attributes = node.attributes
        content = attributes.get("content") or ""
        if (attributes.get("name") or "").strip().lower() in ("robots", product):
            directives.obey(content)
        is_refresh = (attributes.get("http-equiv") or "").lower() == "refresh"
        if is_refresh and not (node.parent and node.parent.tag == "noscript"):
            _read_refresh(directives, page, content)
    for link in page.relations:
        _read_link(directives, page, link)
    return directives


def _read_refresh(directives: Directives, page: Page, content: str) -> None:
    if not (found := _REFRESH.match(content)):
        return
    seconds, *reference = found.groups("")
    if (target := page.resolve("".join(reference).strip())) and target != page.url:
        if seconds.strip("0"):
            directives.links.append(target)
            directives.delayed_refresh = directives.delayed_refresh or target
        else:
            directives.refresh = directives.refresh or target


def _read_link(directives: Directives, page: Page, link: dict[str, str | None]) -> None:
    relations = set((link.get("rel") or "").lower().split())
    if (link.get("type") or "").lower() in _FEED_TYPES:
        # Blogs give every post a feed of its comments, which would double the requests.
        wanted = not re.search("[ck]omment|coment", (link.get("title") or "").lower())
        found = directives.feeds
    else:
        is_translation = "alternate" in relations and "hreflang" in link
        wanted = (is_translation or bool(relations & _SEQUENCE)) and "nofollow" not in relations
        found = directives.links
    if wanted and (href := link.get("href")) and (url := page.resolve(href.strip())):
        found.append(url)
