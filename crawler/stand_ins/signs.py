"""A page, reduced to what is needed to compare it with the other replies of its host."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import compress
from urllib.parse import quote, unquote

from selectolax.lexbor import LexborNode

from sitevec.crawler.stand_ins import marks
from sitevec.crawler.stand_ins.marks import SHORT_TEXT, TINY_TEXT, StandIn
from sitevec.features.base.urls import fingerprint, origin_of
from sitevec.features.extraction import Extraction, Features
from sitevec.features.page.shells import BARE_CHARACTERS

_BARE_LINKS = 3  # A page with no more links into its site than this has no menu.
# Request ids, addresses and clock times. Other numbers may be all that tells two pages apart.
# The lookahead only makes the search quicker.
_PER_REQUEST = re.compile(
    r"(?=[\da-f-][\da-f.:-]{5})"
    r"(?:\b(?=[a-f-]*\d)[0-9a-f-]{12,}\b|\d+(?:\.\d+){3}|\d\d?:\d\d:[\d.]+)"
)
_REFERENCE = re.compile(
    r"\b(?=[A-Za-z-]*\d)[\dA-Za-z-]{6,}\b"
)  # such as the ticket number of an error
_LONG_TEXT = 4 * SHORT_TEXT  # Such a page is compared only as a whole.
_TERMS_KEPT = 300
_LINES_KEPT = 3000
_NUMBER = re.compile(r"\d+")
_PICTURES = "img, source, video, audio, iframe, embed"


@dataclass(slots=True)
class Signs:
    """The hashes cover the origin too, so only pages of one site share them."""

    text: int  # of the title and main text, without the page's own URL and request ids
    whole: int  # of all its words and pictures
    length: int
    title: str
    words: list[str]  # the terms of its main text
    margin: list[str]  # the terms around its main text, and its links
    said: list[str]  # the lines of its main text, and the pictures and links among them
    shown: list[str]  # the same for the whole page
    headline: str = ""
    heading: int = 0  # of its title and h1
    is_bare: bool = False  # whether it has no menu
    names_itself: bool = False  # whether its text repeats the URL's path, as error pages do
    placeholder: StandIn | None = None  # what it is, if a seed has nothing else to show
    # The rest is read only from short pages.
    extras: int = 0  # a hash of the pictures and links in its main text
    numbers: list[str] = field(default_factory=list)
    is_blank: bool = False  # Pages that scripts fill in, or that hold only a picture, look alike.
    has_password: bool = False
    asks_to_choose: bool = False
    hint: StandIn | None = None  # from its words
    is_hint_in_heading: bool = False
    proof: StandIn | None = None  # from its markup

    @property
    def is_short(self) -> bool:
        return self.length <= SHORT_TEXT

    @property
    def is_tiny(self) -> bool:
        return self.length <= TINY_TEXT

    @property
    def may_be_login(self) -> bool:
        return self.has_password and self.is_tiny and not self.numbers


def read_signs(extraction: Extraction, features: Features, is_shell: bool) -> Signs | None:
    """None if the recipe has no main text to judge by."""
    if extraction.layout is None:
        return None
    page, groups = extraction.page, features.groups
    origin, title = origin_of(page.url), features.title
    said = f"{title}\n{features.text}"
    masked = _without_url(said, page.url)
    names = (url.partition("?")[0].rpartition("/")[2] for url in groups["image"])
    whole = " ".join([origin, said, *groups["boilerplate"], *names])
    signs = Signs(
        text=fingerprint(origin + masked),
        whole=fingerprint(whole),
        length=len(features.text),
        title=title,
        words=list(groups["body"]),
        margin=[*groups["boilerplate"], *groups["hyperlink"]],
        said=features.text.splitlines(),
        shown=[*page.layout.texts, *groups["image"], *groups["hyperlink"]],
    )
    # Not `page.headline`, which prefers a heading that is like the title. An error's is not.
    h1 = page.tree.css_first("h1")
    signs.headline = headline = " ".join(h1.text().split()) if h1 else ""
    signs.is_bare = _has_no_menu(extraction, origin)
    heading = _without_url(f"{title}\n{headline}", page.url)[:300]
    signs.heading = fingerprint(origin + heading)
    signs.names_itself = masked != said and signs.length <= 2 * SHORT_TEXT
    if signs.is_bare:
        signs.placeholder = marks.placeholder_in(page, heading, features.text)
    if not signs.is_short:
        return signs

    lines = [line for line in signs.said if line not in (title, headline)]
    pictures, links = _extras(_main_box(extraction), page.url)
    body = _PER_REQUEST.sub("", _without_url(features.text, page.url))
    signs.text = fingerprint(f"{origin}{_without_url(title, page.url)}\n{body}")
    signs.whole = fingerprint(" ".join([whole, *pictures]))
    signs.extras = fingerprint(" ".join([*pictures, *links]))
    # An error may be the page's only headline, under the page's own title.
    signs.headline = headline if lines or headline in title else ""
    targets = (url for url in map(page.resolve, links) if url in groups["hyperlink"])
    signs.said += filter(None, [*map(page.resolve, pictures), *targets])
    signs.numbers = sorted(set(_NUMBER.findall(body)) - set(_NUMBER.findall(page.url)))
    signs.has_password = bool(page.tree.css_first(marks.PASSWORD))
    signs.asks_to_choose = signs.is_bare and marks.asks_to_choose(page)
    signs.hint, signs.is_hint_in_heading = marks.hint_in(heading, features.text, signs.is_bare)
    # A shell with a menu or a notice has words of its own to be compared by.
    is_empty = is_shell and signs.length + extraction.stripped_length <= BARE_CHARACTERS
    signs.is_blank = not signs.hint and (is_empty or not features.text)
    signs.proof = marks.proof_in(page, heading, lines, bool(pictures), signs.has_password)
    return signs


def condensed(signs: Signs, url: str) -> Signs:
    """Signs to keep as evidence. Lines become hashes of what they say besides the page's names."""

    def hashes(lines: list[str]) -> list[str]:
        found = set()
        for line in lines:
            rest = _without_url(line, url).replace(signs.title, "").replace(signs.headline, "")
            if not line.startswith("http"):
                rest = _REFERENCE.sub("", _PER_REQUEST.sub("", rest))
            found.add(rest.strip())
        return sorted(f"{fingerprint(line) % 2**48:x}" for line in found if line)

    if signs.length > _LONG_TEXT:
        return replace(signs, words=[], margin=[], said=[str(signs.text)], shown=[str(signs.text)])
    said, shown = hashes(signs.said), hashes([*signs.said, *signs.shown[:_LINES_KEPT]])
    words, margin = signs.words[:_TERMS_KEPT], signs.margin[:_TERMS_KEPT]
    return replace(signs, words=words, margin=margin, said=said, shown=shown)


def _has_no_menu(extraction: Extraction, origin: str) -> bool:
    """A site of one page has a menu of places on that page."""
    own = 0
    for link in extraction.page.referrers["a"]:
        href = link.attrs.get("href") or "#"
        own += href != "#" and (extraction.page.resolve(href) or "").startswith(origin)
        if own > _BARE_LINKS:
            return False
    return True


def _extras(box: LexborNode | None, url: str) -> tuple[list[str], list[str]]:
    """The pictures and the links in an element, but for those that repeat the page's URL."""
    if box is None:
        return [], []
    sources = (node.attrs.get(name) for node in box.css(_PICTURES) for name in ("src", "data-src"))
    path = url.removeprefix(origin_of(url))
    echoes = (path, quote(path, safe="")) if len(path) > 1 else ()
    hrefs = filter(None, (node.attrs.get("href") for node in box.css("a:not(nav *)")))
    links = [href for href in hrefs if not href.endswith(echoes)]
    return list(filter(None, sources)), links


def _main_box(extraction: Extraction) -> LexborNode | None:
    """The element around the main text, or the article that it is part of."""
    layout, verdicts, body = extraction.layout, extraction.verdicts, extraction.page.tree.body
    kept = list(compress(range(len(verdicts.kept)), verdicts.kept)) if verdicts else []
    if layout is None or not kept:
        return body
    around = ((layout.start <= kept[0]) & (layout.end > kept[-1])).nonzero()[0]
    box = layout.elements[around[0]][-1] if len(around) else body
    return next((node for node in _ancestors(box) if node.tag in ("article", "main")), box)


def _ancestors(node: LexborNode | None) -> Iterator[LexborNode]:
    while node is not None:
        yield node
        node = node.parent


def _without_url(text: str, url: str) -> str:
    target = url.removeprefix(origin_of(url))
    for echo in (target, unquote(target), unquote(target.partition("?")[0])):
        text = text.replace(echo, "") if len(echo) > 1 else text
    return text
