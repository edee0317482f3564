"""Which of a page's links say most about its site: About, contact, its offer, then each section.

A link's place in the menus and the shape of its URL rank it in any language. Words only name the
few kinds of page that every site has, and those that say nothing about a site.
"""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from importlib import resources
from typing import NamedTuple
from unicodedata import combining, normalize
from urllib.parse import unquote

from babel import Locale

from sitevec.features.base.urls import fingerprint
from sitevec.features.page.document import Page

_SCORES = {"about": 1.0, "imprint": 0.9, "contact": 0.85, "offer": 0.8}
BEST_SECTION = 0.6
_REPEAT = 0.2  # what is left of a score once the site has a page on that subject
_MENUS = """:is(nav, header, [role=navigation], [class*=menu i], [class*=nav i], [id*=menu i],
    [id*=nav i]) a"""
_FOOTERS = ":is(footer, [class*=footer i], [id*=footer i]) a"
_LABEL_WORDS = 4  # A longer text or name in a URL is an article's headline.
_SEPARATOR = re.compile(r"[\s_+/|·›»>,:!?&'’.-]+")
_ENDING = re.compile(r"(?:(?:^|/)(?:index|default|home))?(?:\.\w{2,5})?/?$", re.IGNORECASE)
_LANGUAGE = re.compile(r"([a-z]{2})(?:[-_][a-z]{2,4})?")
_LANGUAGE_IN_QUERY = re.compile(r"(?:^|&)(?:lang|language|locale|hl|l)=([\w-]+)")
_ONE_OF_MANY = re.compile(r"\d{4}|(?:^|/)(?:page/\d|(?:tags?|authors?|users?|u)/)|(?:^|&)paged?=\d")


class Anchor(NamedTuple):
    """How a page links to a URL."""

    text: str = ""
    prominence: float = 0  # from 0 in the text to 1 at the head of the menu
    is_translation: bool = False


class Prospect(NamedTuple):
    """What a URL promises."""

    subject: int  # a hash of a kind of page, or of a section of the site
    score: float  # from 0 to 1


def anchors_of(page: Page) -> dict[str, Anchor]:
    """The most prominent link to each URL."""
    menu, footer, nested = (
        {node.mem_id for node in page.tree.css(selector)}
        for selector in (_MENUS, _FOOTERS, "li li a")
    )
    own = (page.language or "")[:2]
    anchors: dict[str, Anchor] = {}
    nodes = page.referrers["a"]
    for place, node in enumerate(nodes):
        if url := page.resolve(node.attributes.get("href") or ""):
            text = " ".join(node.text().split()) or node.attributes.get("title") or ""
            if node.mem_id in footer:
                prominence = 0.5
            elif node.mem_id in menu:
                prominence = 0.5 if node.mem_id in nested else 0.9
            else:
                # Where the markup names no menu, it is among the first links.
                prominence = 0.4 * (place < 15)
            is_translation = (node.attributes.get("hreflang") or own)[:2].lower() != own
            anchor = Anchor(text, prominence + 0.1 * (1 - place / len(nodes)), is_translation)
            known = anchors.get(url, anchor)
            anchors[url] = max(known, anchor, key=lambda each: (bool(each.text), each.prominence))
    for node in page.referrers["link"]:
        language, url = node.attributes.get("hreflang"), node.attributes.get("href")
        if language and language[:2].lower() != own and (url := page.resolve(url or "")) in anchors:
            anchors[url] = anchors[url]._replace(is_translation=True)
    return anchors


def prospects(
    paths: Mapping[str, str], anchors: Mapping[str, Anchor], own_path: str
) -> dict[str, Prospect]:
    """Those of a page's links that are in its language, and may say something about its site.

    `paths` has each URL without the start that all of the site's share, and so is `own_path`.
    """
    split = {url: _split_language(path) for url, path in paths.items()}
    language = _split_language(own_path)[0] or _usual(language for language, _ in split.values())
    found = {}
    for url, (its_language, path) in split.items():
        anchor = anchors.get(url, Anchor())
        is_foreign = anchor.is_translation or its_language not in ("", language)
        if not is_foreign and (prospect := _prospect(path, anchor)):
            found[url] = prospect
    # A page that only offers languages leads on to the first.
    offered = [url for url, (its_language, _) in split.items() if its_language]
    return found or {url: Prospect(0, BEST_SECTION) for url in offered[:1]}


def best(offered: Sequence[tuple[Prospect, float]], taken: Iterable[int], count: int) -> list[int]:
    """The places of the prospects to fetch next, given the subjects of the pages `taken` so far.

    Each comes with a bonus, which does not fall when its subject repeats.
    """
    pages, ranked = Counter(taken), []
    for place in sorted(range(len(offered)), key=lambda at: -offered[at][0].score - offered[at][1]):
        (subject, score), bonus = offered[place]
        share = _REPEAT / pages[subject] if pages[subject] else 1
        ranked.append((-score * share - bonus, place))
        pages[subject] += 1
    return [place for _, place in sorted(ranked)[:count]]


def _prospect(path: str, anchor: Anchor) -> Prospect | None:
    path, _, query = unquote(path).partition("?")
    folders = [_plain(each) for each in _ENDING.sub("", path).split("/") if each]
    values = [_plain(pair.partition("=")[2]) for pair in query.split("&") if pair]
    text, name = _plain(anchor.text), (values or folders or [""])[-1]
    by_text, by_name = _kind(text), _kind(name)
    is_wanted = by_text in _SCORES or by_name in _SCORES
    if not (folders or values) or (
        not is_wanted and "nothing" in (by_text, *map(_kind, folders + values))
    ):
        return None
    depth = len(folders) + len(values)
    is_article = max(len(each.split()) for each in (text, name)) > _LABEL_WORDS
    is_article |= bool(_ONE_OF_MANY.search(f"{path}&{query}")) and anchor.prominence < 0.5
    # Of two links to one kind of page, the better is named so twice, and is nearer the top.
    for kind, score in _SCORES.items():
        if kind in (by_text, by_name) and not (is_article and by_text != kind):
            doubt = 0.02 * (by_text != kind) + 0.02 * (by_name != kind) + 0.005 * min(depth, 4)
            doubt += 0.03 * (text not in _names()[0] and name not in _names()[0])
            return Prospect(fingerprint(kind), score - doubt - 0.01 * (1 - anchor.prominence))
    score = BEST_SECTION * (0.4 + 0.6 * anchor.prominence) / (1 + 0.3 * (depth - 1))
    section = folders[0] if folders[1:] else "" if is_article else name
    return Prospect(fingerprint(f"/{section}"), score / 3 if is_article else score)


def _split_language(path: str) -> tuple[str, str]:
    """The language that a URL names, if any, and the rest of it."""
    first, _, rest = path.partition("/")
    if (named := _LANGUAGE.fullmatch(first.lower())) and named[1] in Locale("en").languages:
        return named[0], rest
    in_query = _LANGUAGE_IN_QUERY.search(path.partition("?")[2])
    return (in_query[1].lower(), path.replace(in_query[0], "")) if in_query else ("", path)


def _usual(languages: Iterable[str]) -> str:
    return max(counts := Counter(languages), key=counts.__getitem__, default="")


def _kind(phrase: str) -> str | None:
    exact, patterns = _names()
    return exact.get(phrase) or next(
        (kind for kind, each in patterns if each.fullmatch(phrase)), None
    )


@cache
def _names() -> tuple[dict[str, str], list[tuple[str, re.Pattern[str]]]]:
    """The kind of each exact phrase, and each kind's pattern of the phrases with a star."""
    listed = resources.files(__package__).joinpath("profile_words.txt").read_text("utf-8")
    exact: dict[str, str] = {}
    patterns = []
    for kind, section in re.findall(r"\[(\w+)\]\n([^[]*)", listed):
        phrases = [_plain(each) for each in re.split(r"[,\n]", section) if each.strip()]
        exact |= {each: kind for each in phrases if "*" not in each}
        starred = (each.replace("*", r"\S{1,20}(?: \S+){0,2}") for each in phrases if "*" in each)
        patterns.append((kind, re.compile("|".join(starred) or "(?!)")))
    # "About cookies" is about cookies.
    return exact, patterns[::-1]


def _plain(text: str) -> str:
    """In lower case, without accents or punctuation, as a phrase also stands in a URL."""
    letters = "".join(each for each in normalize("NFKD", text[:100].lower()) if not combining(each))
    return _SEPARATOR.sub(" ", letters).strip()
