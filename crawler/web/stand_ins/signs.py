"""A page, reduced to what is needed to compare it with the other answers of its host."""

import re
from dataclasses import dataclass
from string import ascii_letters
from urllib.parse import unquote

from sitevec.crawler.web.stand_ins.marks import TINY_TEXT, StandIn, read_marks
from sitevec.features.base.urls import fingerprint, origin_of
from sitevec.features.extraction import Features
from sitevec.features.html.page import Page

_SHORT_TEXT = 1500  # characters of main text, which few stand-ins exceed
# Request ids, addresses and clock times. Other numbers may be all that tells two pages apart.
# The first test only makes the search quicker.
_PER_REQUEST = re.compile(
    r"(?=[\da-f-][\da-f.:-]{5})"
    r"(?:\b(?=[a-f-]*\d)[0-9a-f-]{12,}\b|\d+(?:\.\d+){3}|\d\d?:\d\d:[\d.]+)"
)
_FROM_A_DIGIT = re.compile(r"\d[\dA-Za-z]*")


@dataclass(slots=True)
class Signs:
    """The hashes cover the origin too, so only pages of one site share them."""

    text: int  # of the title and main text, without the page's own URL and request ids
    wording: int  # of the same, without any number
    whole: int  # of all its words and pictures
    heading: int  # of its title and h1; 0 for a long page
    length: int
    words: list[str]  # the terms of its title and main text
    names_itself: bool  # whether its text repeats the URL's path, as error pages do
    hint: StandIn | None = None
    is_proven: bool = False

    @property
    def is_short(self) -> bool:
        return self.length <= _SHORT_TEXT

    @property
    def is_tiny(self) -> bool:
        return self.length <= TINY_TEXT


def read_signs(page: Page, features: Features, is_shell: bool) -> Signs | None:
    """None for a page that has no text to be judged by."""
    origin, groups = origin_of(page.url), features.groups
    said = f"{features.title}\n{features.text}"
    masked = _without_url(said, page.url)
    pictures = (url.partition("?")[0].rpartition("/")[2] for url in groups["image"])
    text = fingerprint(origin + masked)
    whole = fingerprint(" ".join([origin, said, *groups["boilerplate"], *pictures]))
    words = [*groups["title"], *groups["body"]]
    signs = Signs(text, text, whole, 0, len(features.text), words, masked != said)
    if signs.is_short:
        h1 = page.tree.css_first("h1")
        heading = _without_url(f"{features.title}\n{h1.text() if h1 else ''}", page.url)[:300]
        if (wording := _without_numbers(masked)) != masked:
            signs.text = fingerprint(origin + _PER_REQUEST.sub("", masked))
            signs.wording = fingerprint(origin + wording)
        signs.heading = fingerprint(origin + heading)
        signs.hint, signs.is_proven = read_marks(page, features, heading)
    # Pages that scripts fill in, or that hold only a picture, are alike without being stand-ins.
    return signs if signs.hint or (features.text and not is_shell) else None


def _without_numbers(text: str) -> str:
    """Without the words that have a digit."""
    *before_digits, rest = _FROM_A_DIGIT.split(text)
    return "".join(piece.rstrip(ascii_letters) for piece in before_digits) + rest


def _without_url(text: str, url: str) -> str:
    target = url.removeprefix(origin_of(url))
    for echo in (target, unquote(target), unquote(target.partition("?")[0])):
        text = text.replace(echo, "") if len(echo) > 1 else text
    return text
