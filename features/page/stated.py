"""The article that a page states in JSON-LD, for a shell whose markup lacks it."""

import html
import re

from sitevec.features.page.document import Page
from sitevec.features.page.json_ld import json_ld

_PARAGRAPH_END = re.compile(r"\n|<br\s*/?>|</(?:p|div|li|h\d)>", re.IGNORECASE)
_TAG = re.compile(r"</?[a-zA-Z][^<>]*>")
_PROBES, _PROBE_LENGTH = 25, 40


def stated_article(page: Page, shown: list[str]) -> str:
    """The longest `articleBody` as plain paragraphs of HTML, unless most of it is `shown`."""
    bodies = [body for thing in json_ld(page) if isinstance(body := thing.get("articleBody"), str)]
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
    return "<article>" + "".join(f"<p>{html.escape(text)}</p>" for text in paragraphs)
