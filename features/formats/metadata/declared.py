"""What a page declares to machines: `<meta>`, OpenGraph, JSON-LD and microdata."""

import html
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from selectolax.lexbor import LexborNode

from sitevec.features.page.document import Page
from sitevec.features.page.headline import letters
from sitevec.features.page.json_ld import Thing

_ARTICLE = re.compile(r"Article|Posting|Report|Recipe|HowTo$|Question|Thesis|Episode|Dataset")
_WORK = re.compile(r"Page|Blog|CreativeWork|Course|Guide|^$")
_PART_PROPERTIES = re.compile(r"comment|review|answer|item|image|video", re.IGNORECASE)
_PARTS = ("review", "reviews", "comment", "video")
_A_REVIEW = re.compile(r"\b(?:review|test|critique|recensione|reseña)\b|kritik\b", re.IGNORECASE)
_MAX_ITEMS = 2000
_MAX_DEPTH = 100


class Declared:
    def __init__(self, page: Page) -> None:
        self._meta: dict[str, list[str]] = defaultdict(list)
        for node in page.tree.css("meta[content]"):
            attributes = node.attributes
            for name in {attributes.get("name"), attributes.get("property")}:
                if name and (content := plain(attributes["content"] or "")):
                    self._meta[name.strip().lower()].append(content)
        self._things = [*page.json_ld, *_microdata(page)]
        named = (thing for thing in self._things if "name" in thing)
        self._by_id = {str(thing["@id"]): thing for thing in named if "@id" in thing}
        articles = [thing for thing in self._things if _ARTICLE.search(_type(thing))]
        others = [thing for thing in self._things if _WORK.search(_type(thing))]
        # On most pages these are customers' reviews, and films that the text embeds.
        reviews = [thing for thing in self._things if _type(thing).endswith("Review")]
        is_review = len(reviews) == 1 and _is_the_page(reviews[0], page)
        videos = [thing for thing in self._things if "Video" in _type(thing)]
        is_video = any("video" in kind for kind in self.meta("og:type"))
        self._videos = [thing for thing in videos if is_video or _is_the_page(thing, page)]
        nested = (
            each for thing in self._things for key in _PARTS for each in _as_list(thing.get(key))
        )
        self._parts = [*reviews, *videos, *(each for each in nested if isinstance(each, dict))]
        self._works = articles + reviews * is_review + others + self._videos * is_video
        self.is_article = bool(articles) or "article" in self.meta("og:type")
        self.is_collection = any("CollectionPage" in _type(thing) for thing in others)

    def meta(self, names: str) -> Iterator[str]:
        """The contents of the `<meta>` elements with these names, in the order of the names."""
        for name in names.split():
            yield from self._meta.get(name, ())

    def schema(self, name: str) -> Iterator[list[str]]:
        """The values of one property, for each description of the page's own work."""
        return filter(None, (self._texts(thing.get(name)) for thing in self._works))

    def video(self, name: str) -> Iterator[list[str]]:
        """The same for a video that the page is named after, which may be older than the page."""
        return filter(None, (self._texts(thing.get(name)) for thing in self._videos))

    def other_days(self) -> set[str]:
        """When the reviews and videos on the page were published."""
        return {
            day[:10] for thing in self._parts for day in self._texts(thing.get("datePublished"))
        }

    def site_names(self) -> Iterator[str]:
        for thing in self._things:
            if _type(thing) == "WebSite":
                yield from self._texts(thing)
        for names in self.schema("publisher"):
            yield from names

    def _texts(self, value: Any) -> list[str]:
        """A thing stands for its name."""
        texts = []
        for each in _as_list(value):
            if isinstance(each, dict):
                thing = each if "name" in each else self._by_id.get(str(each.get("@id")), each)
                parts = (str(thing.get(part) or "") for part in ("givenName", "familyName"))
                texts += _as_list(thing.get("name") or thing.get("@value") or " ".join(parts))
            else:
                texts.append(each)
        return list(filter(None, (plain(text) for text in texts if isinstance(text, str))))


def plain(text: str) -> str:
    """Templates often escape a value twice, and JSON can spell half of a character."""
    return " ".join(html.unescape(text).replace("\0", "").split()).encode(errors="ignore").decode()


def _is_the_page(thing: Thing, page: Page) -> bool:
    """Whether it has the page's title, or the page calls itself a review and it is one."""
    if _type(thing).endswith("Review") and _A_REVIEW.search(page.title):
        return True
    names = (name for key in ("headline", "name") for name in _as_list(thing.get(key)))
    title = letters(page.title)
    own = (letters(plain(name)) for name in names if isinstance(name, str))
    return any(name in title and 2 * len(name) > len(title) for name in own)


def _as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _type(thing: Thing) -> str:
    return " ".join(each for each in _as_list(thing.get("@type")) if isinstance(each, str))


def _microdata(page: Page) -> Iterator[Thing]:
    """The items that are no part of another, and the properties that are outside all items."""
    things: dict[int, Thing] = defaultdict(dict)
    parts = set()
    for node in page.tree.css("[itemprop], [itemscope]")[:_MAX_ITEMS]:
        attributes = node.attributes
        value: Any
        if "itemscope" in attributes:
            value = things[node.mem_id]
            value["@type"] = (attributes.get("itemtype") or "").rpartition("/")[2]
        else:
            value = attributes.get("content") or attributes.get("datetime")
        for name in (attributes.get("itemprop") or "").split():
            if _PART_PROPERTIES.search(name):
                parts.add(node.mem_id)
            elif name.startswith(
                ("author", "date", "name", "headline", "publisher", "description")
            ):
                given = value or node.text(separator=" ")[:1000]
                values = things[scope := _scope(node)].setdefault(name, [])
                if scope or not values:  # Outside all items, a later value is a comment's.
                    values.append(given)
    return (thing for key, thing in things.items() if key not in parts)


def _scope(node: LexborNode) -> int:
    parent = node.parent
    for _ in range(_MAX_DEPTH):
        if parent is None or not parent.is_element_node:
            break
        if "itemscope" in parent.attributes:
            return parent.mem_id
        parent = parent.parent
    return 0
