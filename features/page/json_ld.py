"""JSON-LD as sites write it, which is often not quite JSON."""

import html
import json
import re
from collections.abc import Iterator
from typing import Any

from sitevec.features.page.document import Page

Thing = dict[str, Any]
"""A node of schema.org, as JSON-LD spells it."""

# Other properties hold other works: comments, reviews, images, or the entries of a list.
_SAME_WORK = ("@graph", "mainEntity", "mainEntityOfPage")
_START = re.compile(r'(?:(?<!CDATA)\[\s*)?\{\s*"')  # There may be a comment or CDATA before it.
_TRAILING_COMMA = re.compile(r",\s*(?=[]}])")
_DATE_PROPERTY = re.compile(r'"(datePublished|dateModified)"\s*:\s*"([^"]*)"')


def json_ld(page: Page) -> Iterator[Thing]:
    """The things that describe the page itself."""
    for script in page.referrers["script"]:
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
