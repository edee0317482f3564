"""A parsed page reduced to what the topic strategy needs: word codes and outlinks."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain, islice
from typing import NamedTuple
from urllib.parse import unquote

import numpy as np
from numpy.typing import NDArray
from selectolax.lexbor import LexborNode

from sitevec.crawler.focus.topic.embeddings import EmbeddingKeys, embedding_keys
from sitevec.crawler.focus.topic.lexicon import BLANK, Codes, Floats, Lexicon, hash_code
from sitevec.crawler.frontier.plan import FetchedPage
from sitevec.features.extraction import Features
from sitevec.features.page.document import Page
from sitevec.features.page.visibility import FRAME, INVISIBLE
from sitevec.features.text.tokens import words

_UNREAD = INVISIBLE | {"noscript"}
_LISTS = {"ul", "ol", "dl", "table", "menu"}
_GROUPS = _LISTS | FRAME | {"p", "div", "section", "article", "main", "blockquote", "body"}
_LINES = {"h1", "h2", "h3", "h4", "h5", "h6", "li", "dt", "dd", "td", "th", "br", "pre", "caption"}

LINK_WORDS = 5
_MAX_TEXT = 100_000  # characters; the rest of a page says nothing new about its topic
_MAX_OUTLINKS = 5_000
_OPENING_WORDS = 60
_CACHED_ANCHOR = 200  # characters
_HUB_SHARE = 0.3  # A page with more of its words in links is a hub.

# One link on one page. Positions count the words of `Document.stream`.
OUTLINK = np.dtype(
    [
        ("start", "i4"),
        ("end", "i4"),
        ("group", "i4"),
        ("in_list", "?"),
        ("in_menu", "?"),
        ("anchor", "u4", LINK_WORDS),
        ("anchor_keys", "u4", LINK_WORDS),
        ("appearance", "u4", 3),  # hashes of the group's style, anchor's shape and preceding word
    ]
)


class LinkGroup(NamedTuple):
    """A paragraph, list or box. Links that share one tend to lead to similar pages."""

    number: int
    style: str  # the nearest class, which means the same on the site's other pages
    is_list: bool
    in_menu: bool


class TextPart(NamedTuple):
    """A link's own text, or the text between links."""

    text: str
    group: LinkGroup
    href: str | None = None


def passages(page: Page) -> list[TextPart]:
    """Walk the tree once, without recursion."""
    found: list[TextPart] = []
    parts: list[str] = []
    stack: list[tuple[LexborNode, LinkGroup]] = []
    group, groups = LinkGroup(0, "", is_list=False, in_menu=False), 0
    link: LexborNode | None = None

    def end_passage(href: str | None = None) -> None:
        if parts or href is not None:
            found.append(TextPart("".join(parts), group, href))
            parts.clear()

    node = page.tree.body
    while node is not None or stack:
        if node is None:
            node, outer = stack.pop()
            if node is link:
                parts.append(f" {node.attributes.get('title') or ''}")
                end_passage(node.attributes["href"] or "")
                link = None
            elif outer is not group:
                end_passage()
            elif node.tag in _LINES:
                parts.append(" ")
            group = outer
        elif (text := node.text_content) is not None:
            parts.append(text)
        elif node.is_element_node and (tag := node.tag) not in _UNREAD:
            stack.append((node, group))
            if link is not None:
                if tag == "img" or tag in _GROUPS or tag in _LINES:
                    parts.append(f" {node.attributes.get('alt') or ''} ")
            elif tag == "a" and "href" in node.attributes:
                end_passage()
                link = node
            elif tag in _GROUPS:
                end_passage()
                groups += 1
                group = _group(node, tag, groups, group)
            elif tag in _LINES:
                parts.append(" ")
            node = node.first_child
            continue
        node = node.next
    return found


def _group(node: LexborNode, tag: str, number: int, outer: LinkGroup) -> LinkGroup:
    attributes = node.attributes
    in_menu = outer.in_menu or tag in FRAME or attributes.get("role") == "navigation"
    if tag == "p" and outer.is_list:  # A paragraph in a list stays in the list's group.
        number = outer.number
    is_list = tag in _LISTS or number == outer.number
    style = "menu" if in_menu else attributes.get("class") or outer.style
    return LinkGroup(number, style, is_list, in_menu)


@dataclass(frozen=True, slots=True)
class Document:
    language: str | None
    topic: Codes  # the topic's words, less those that are stop words in this language
    title: Codes
    opening: Codes
    opening_keys: EmbeddingKeys
    terms: Codes  # of the main text, each once
    counts: Floats
    stream: Codes  # all visible words, in order
    targets: list[str]
    outlinks: NDArray[np.void]  # one for each of `targets`

    @property
    def is_hub(self) -> bool:
        """Whether the page is mostly there to link to others, as a home page is."""
        linked = (self.outlinks["end"] - self.outlinks["start"])[~self.outlinks["in_menu"]].sum()
        return bool(linked > _HUB_SHARE * len(self.stream))


FetchedDocument = FetchedPage[Document]


def make_document(page: Page, features: Features, lexicon: Lexicon) -> Document:
    language, visible = features.language, passages(page)
    # A page of links may have no main text.
    text = (features.text or " ".join(passage.text for passage in visible))[:_MAX_TEXT]
    resolved = (
        (place, url)
        for place, passage in enumerate(visible)
        if passage.href is not None and (url := page.resolve(passage.href.strip()))
    )
    targets = dict(islice(resolved, _MAX_OUTLINKS))
    if len(targets) == _MAX_OUTLINKS:
        del visible[max(targets) + 1 :]
    opening = text[: 30 * _OPENING_WORDS]
    texts = [
        *(each.text[:_MAX_TEXT] for each in visible),
        features.title[:_MAX_TEXT],
        text,
        opening,
    ]
    codes, bounds = lexicon.encode_all(texts, language)
    title_start, text_start, opening_start, _ = bounds[-4:].tolist()
    # Slices are copied, so that a waiting page does not hold on to all of `codes`.
    stream = codes[:title_start].copy()
    terms, counts = np.unique(codes[title_start:opening_start], return_counts=True)
    return Document(
        language,
        lexicon.topic_codes(language),
        codes[title_start:text_start].copy(),
        codes[opening_start:][:_OPENING_WORDS].copy(),
        np.array(embedding_keys(words(opening)[: 2 * _OPENING_WORDS], language), np.uint32),
        terms,
        counts.astype(float),
        stream,
        list(targets.values()),
        _outlinks(visible, list(targets), stream, bounds, language),
    )


def _outlinks(
    visible: list[TextPart],
    places: list[int],
    stream: Codes,
    bounds: NDArray[np.intp],
    language: str | None,
) -> NDArray[np.void]:
    """`places` are those of the links among the passages, whose `bounds` count words."""
    described = (
        _describe_link(visible[place], visible[place - 1].text if place else "", language)
        for place in places
    )
    columns = np.fromiter(chain.from_iterable(described), np.uint32).reshape(-1, 6 + LINK_WORDS)
    outlinks = np.empty(len(places), OUTLINK)
    outlinks["group"], outlinks["in_list"], outlinks["in_menu"] = columns[:, :3].T
    outlinks["appearance"], outlinks["anchor_keys"] = columns[:, 3:6], columns[:, 6:]
    outlinks["start"], outlinks["end"] = start, end = bounds[places], bounds[1:][places]
    first_words = start[:, None] + np.arange(LINK_WORDS)
    codes = np.append(stream, np.uint32(BLANK))
    outlinks["anchor"] = codes[np.where(first_words < end[:, None], first_words, -1)]
    return outlinks


def _describe_link(link: TextPart, before: str, language: str | None) -> tuple[int, ...]:
    """Three numbers for its group, three for its appearance, and its anchor's embedding keys."""
    group = link.group
    style = hash_code("style", group.style) if group.style else BLANK
    describe = _describe_short_anchor if len(link.text) <= _CACHED_ANCHOR else _describe_anchor
    keys, shape = describe(link.text, language)
    after = hash_code("after", before[-20:].lower().split()[-1:])
    return group.number, group.is_list, group.in_menu, style, shape, after, *keys


def _describe_anchor(text: str, language: str | None) -> tuple[list[int], int]:
    keys = embedding_keys(words(text[:_MAX_TEXT])[: 2 * LINK_WORDS], language)
    return _padded(keys), hash_code("shape", _shape(text))


# A site's pages link to the same few pages, in the same words.
_describe_short_anchor = lru_cache(maxsize=2**13)(_describe_anchor)


def _shape(text: str) -> str:
    """`Aa a` for `Common cold`: names, dates and plain nouns lead to different kinds of page."""
    return " ".join(
        "0" if word[0].isdigit() else "AA" if word.isupper() else "Aa" if word[0].isupper() else "a"
        for word in text.split(maxsplit=3)
    )


def describe_url(url: str, lexicon: Lexicon, language: str | None) -> tuple[list[int], ...]:
    """A URL's word codes, embedding keys, and hashes of its host, folder, first word and ending."""
    _, _, host, rest = url.split("/", 3)
    path, _, query = unquote(rest).partition("?")
    folder, _, name = re.sub(r"(^|/)(index\.\w+)?$|\.\w{2,5}$", "", path).rpartition("/")
    own = words(f"{name} {query}")
    codes = lexicon.encode(f"{name} {query}", language) + lexicon.encode(folder, language)[::-1]
    attributes = [
        hash_code("host", host),
        hash_code("folder", f"{host}/{folder}"),
        hash_code("first", own[:1]),
        hash_code("ending", name[-3:].lower()),
    ]
    return _padded(codes), _padded(embedding_keys(own, language)), attributes


def _padded(codes: Sequence[int]) -> list[int]:
    return [*codes, *[BLANK] * LINK_WORDS][:LINK_WORDS]
