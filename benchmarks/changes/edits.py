"""Model-written changes to a page's own content. Each says whether it found a place."""

import re
from collections.abc import Callable, Iterable
from random import Random

from selectolax.lexbor import LexborNode

from benchmarks.changes.pages import Draft, ancestors, insert, squeezed

_PRICE = r"[$€£¥₹] ?\d+|\d+(?=(?:[.,]\d\d)? ?(?:€|kr|zł|元))"
_MONTH = r"(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]*\.?"
_DAY = (
    rf"\b\d\d?(?=(?:th|st|nd|rd|\.)? {_MONTH},? \d{{4}})|{_MONTH} \d\d?(?=\w{{0,2}}, \d{{4}})"
    r"|\b\d\d?(?=[./]\d\d?[./]\d{4})|\d{4}[-年]\d\d?[-月]\d\d?"
)
_VERB = r" (?:is|are|was|were|will|can|should|does|ist|sind|wird|est|es)(?= )|[是会能]"
_SUBJECTS = ["The offer", "This advice", "The second part", "Delivery", "Our review", "The rule"]
_CLAIMS = ["was withdrawn in", "no longer applies from", "will be revised in", "was corrected in"]
_MONTHS = ["January", "March", "April", "June", "August", "October", "December"]


def _substitute(
    nodes: Iterable[LexborNode], pattern: str, change: Callable[[str], str], random: Random | None
) -> bool:
    """Change one match: the first, or with `random` any."""
    found = [(node, match) for node in nodes if (match := re.search(pattern, node.text_content))]
    if found:
        node, match = random.choice(found) if random else found[0]
        text = match.string
        node.replace_with(text[: match.start()] + change(match[0]) + text[match.end() :])
    return bool(found)


def _raised(text: str) -> str:
    return re.sub(r"\d+$", lambda number: f"{int(number[0]) + 1:0{len(number[0])}}", text)


def _unlinked(nodes: Iterable[LexborNode]) -> list[LexborNode]:
    return [node for node in nodes if all(each.tag != "a" for each in ancestors(node))]


def price(page: Draft, random: Random) -> bool:
    """The one under the headline, which the answers often leave out, or one in the text."""
    labels = (
        node for node in _unlinked(page.after_headline[:25]) if len(node.text(strip=True)) < 25
    )
    return _substitute(labels, _PRICE, _raised, None) or _substitute(
        page.prose, _PRICE, _raised, random
    )


def negation(page: Draft, random: Random) -> bool:
    return _substitute(page.prose, _VERB, lambda v: f"{v} not" if " " in v else f"不{v}", random)


def date(page: Draft, random: Random) -> bool:
    """The one under the headline, or one in the text."""
    return _substitute(page.after_headline[:8], _DAY, _raised, None) or _substitute(
        page.prose, _DAY, _raised, random
    )


def number(page: Draft, random: Random) -> bool:
    """In a table or a list, if there is one."""
    cells = [
        node
        for node in page.texts
        if node.parent.tag in ("td", "dd", "li") and len(squeezed(node.parent.text())) > 8
        if page.is_content(node.parent)
    ]
    return _substitute(cells or page.prose, r"\d+", _raised, random)


def sentence(page: Draft, random: Random) -> bool:
    """Added to a paragraph, added as a paragraph, or taken away."""
    new = " ".join(map(random.choice, (_SUBJECTS, _CLAIMS, _MONTHS))) + "."
    how = random.choice(["extend", "add", "remove"]) if page.paragraphs else "extend"
    node = random.choice(page.paragraphs if how == "add" else page.prose)
    if how == "add":
        insert(f"<p>{new}</p>", after=node)
    else:
        node.replace_with(f"{node.text_content} {new} " if how == "extend" else " ")
    return True


def link(page: Draft, random: Random) -> bool:
    """A link in the text leads somewhere else."""
    links = [a for each in page.paragraphs for a in each.css("a[href^='http'], a[href^='/']")]
    if links := [a for a in links if a.text(strip=True) and page.is_content(a)]:
        a = random.choice(links)
        path = a.attributes["href"].partition("#")[0].partition("?")[0].rstrip("/")
        a.attrs["href"] = random.choice([f"{path}/revised", f"https://moved.example/{len(path)}"])
    return bool(links)


EDITS = [price, negation, date, number, sentence, link]
