"""JSON-LD as sites write it, which is often not quite JSON, and the article that it states."""

import html
import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

from selectolax.lexbor import LexborNode

Thing = dict[str, Any]
"""A node of schema.org, as JSON-LD spells it."""

# Other properties hold other works: comments, reviews, images, or the entries of a list.
_SAME_WORK = ("@graph", "mainEntity", "mainEntityOfPage")
_START = re.compile(r'(?:(?<!CDATA)\[\s*)?\{\s*"')  # There may be a comment or CDATA before it.
_TRAILING_COMMA = re.compile(r",\s*(?=[]}])")
_DATE_PROPERTY = re.compile(r'"(datePublished|dateModified)"\s*:\s*"([^"]*)"')

_PARAGRAPH_END = re.compile(r"\n|<br\s*/?>|</(?:p|div|li|h\d)>", re.IGNORECASE)
_TAG = re.compile(r"</?[a-zA-Z][^<>]*>")
_PROBES, _PROBE_LENGTH = 25, 40


def read_json_ld(scripts: Iterable[LexborNode]) -> Iterator[Thing]:
    """The things that describe the page itself."""
    for script in scripts:
        if "ld+json" not in (script.attributes.get("type") or "").lower():
            continue
        text = script.text()
        text = _TRAILING_COMMA.sub("", text if '"' in text else html.unescape(text))
        start = _START.search(text)
        try:
            pending = [
                json.JSONDecoder(strict=False).raw_decode(text, start.start() if start else 0)[0]
            ]
        except (ValueError, RecursionError):
            # A stray quotation mark in the text does not spoil the dates.
            pending = [dict(reversed(_DATE_PROPERTY.findall(text)))]
        for value in pending:
            if isinstance(value, list):
                pending += value
            elif isinstance(value, dict):
                yield value
                pending += (value[name] for name in _SAME_WORK if name in value)


def stated_article(things: list[Thing], shown: list[str]) -> str:
    """The longest `articleBody` as plain paragraphs of HTML, unless most of it is `shown`."""
    bodies = [body for thing in things if isinstance(body := thing.get("articleBody"), str)]
    if not bodies:
        return ""
    pieces = _PARAGRAPH_END.split(html.unescape(max(bodies, key=len)))
    paragraphs = [text for piece in pieces if (text := " ".join(_TAG.sub("", piece).split()))]
    # Spaces are left out of the comparison, since the two copies often differ in them.
    wanted, seen = ("".join(texts).replace(" ", "") for texts in (paragraphs, shown))
    starts = range(0, len(wanted), _PROBE_LENGTH)[:_PROBES]
    probes = [wanted[i : i + _PROBE_LENGTH] for i in starts]
    if 2 * sum(probe in seen for probe in probes) >= len(probes):
        return ""
    marked_up = "".join(f"<p>{html.escape(text)}</p>" for text in paragraphs)
    return f"<article itemprop=articleBody>{marked_up}"
