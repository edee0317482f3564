"""A page's links without the tokens that differ from one download to the next."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

from selectolax.lexbor import LexborNode

from sitevec.features.base.urls import canonical
from sitevec.features.page.document import Page

_TOKEN_NAME = re.compile(
    r"token|nonce|csrf|xsrf|sess|signature|expires|cache|bust|rand|click|track|timestamp|^x-amz"
    r"|^(_+\w*|sig|ts?|cb|ref\w*|hash|hmac|auth|rnd|nc|spm|qid|ved|si|trk|campaign)$",
    re.IGNORECASE,
)
# Under these names, even a value that looks random says which page is meant.
_IDENTITY_NAME = re.compile(r"(\w+_)?id|v|p|list|sku|asin|doi|isbn|variant|file|doc", re.IGNORECASE)
_RANDOM = re.compile(
    r"\d{9,}(\.\d+)?|0\.\d{6,}|(?=.*\d)(?=.*[a-f])[0-9a-f-]{6,}"
    r"|(?=.*\d[A-Za-z]+\d|.*[a-z][A-Z]+[a-z]+[A-Z])[\w%=+/-]{8,}"
)
PICTURE = re.compile(r"\.(?:jpe?g|png|gif|webp|avif|svg)\b", re.IGNORECASE)
_FILE = re.compile(
    r"\.(?:pdf|docx?|xlsx?|pptx?|od[tsp]|rtf|csv|txt|epub|zip|gz|xz|exe|dmg|msi|mp3)(?:$|[?#&])",
    re.IGNORECASE,
)
_HASH_IN_PATH = re.compile(r"(?<![0-9a-z])[0-9a-f]{32,}(?![0-9a-z])|;\w+=[^/]*")


class Link(NamedTuple):
    text: str
    url: str
    node: LexborNode


def links_of(page: Page) -> dict[str, list[Link]]:
    """The links that have text, by that text. Those to places on the page itself are left out."""
    links = defaultdict(list)
    for node in page.referrers["a"]:
        href = (node.attributes.get("href") or "").strip()
        if href[:1] not in "#" and (text := " ".join(node.text().split())):
            url = href if href.startswith(("mailto:", "tel:")) else page.resolve(href)
            if url:
                links[text].append(Link(text, url, node))
    return links


def is_file(url: str) -> bool:
    return bool(_FILE.search(url))


def without_tokens(url: str) -> str:
    path, query = _parts(url)
    kept = "&".join(f"{name}={value}" for name, value in query if not _is_token(name, value))
    return f"{path}?{kept}" if kept else path


def _parts(url: str) -> tuple[str, list[tuple[str, str]]]:
    path, _, query = canonical(url).partition("?")
    pairs = (pair.partition("=") for pair in query.split("&") if pair)
    return _HASH_IN_PATH.sub("", path), [(name, value) for name, _, value in pairs]


def _is_token(name: str, value: str) -> bool:
    if _TOKEN_NAME.search(name):
        return True
    return not _IDENTITY_NAME.fullmatch(name) and bool(_RANDOM.fullmatch(value or name))


def retargeted(old: Page, new: Page) -> list[tuple[Link, Link, bool]]:
    """The links that kept their text and have another URL, and whether only its tokens differ."""
    before, after = links_of(old), links_of(new)
    pairs = [pair for text in before for pair in _unequal(before[text], after[text])]
    changes = [_changed_parameters(a.url, b.url) for a, b in pairs]
    # A parameter that changes in the links to several pages at once is a token, whatever it holds.
    paths = defaultdict(set)
    for (link, _), parameters in zip(pairs, changes, strict=True):
        for name, _ in parameters or ():
            paths[name].add(link.url.partition("?")[0])

    def are_tokens(parameters: set[tuple[str, str]]) -> bool:
        names = {
            name for name, value in parameters if len(paths[name]) >= 3 or _is_token(name, value)
        }
        return all(name in names for name, _ in parameters)

    found = zip(pairs, changes, strict=True)
    return [(*pair, changed is not None and are_tokens(changed)) for pair, changed in found]


def _unequal(old: list[Link], new: list[Link]) -> Iterator[tuple[Link, Link]]:
    """Of links with one text, those that lead where no link of the other version does."""
    if [link.url for link in old] != [link.url for link in new]:
        gone, come = _without(old, new), _without(new, old)
        # The same page with another token pairs off first.
        by_path = defaultdict(list)
        for link in reversed(come):
            by_path[_parts(link.url)[0]].append(link)
        moved = []
        for link in gone:
            if same := by_path[_parts(link.url)[0]]:
                yield link, same.pop()
            else:
                moved.append(link)
        # "Read more" under one teaser more or less says nothing that the text does not.
        if len(old) == len(new):
            yield from zip(moved, chain.from_iterable(by_path.values()), strict=True)


def _without(links: list[Link], others: list[Link]) -> list[Link]:
    left = Counter(link.url for link in others)
    found = []
    for link in links:
        left[link.url] -= 1
        found += [link] * (left[link.url] < 0)
    return found


def _changed_parameters(old: str, new: str) -> set[tuple[str, str]] | None:
    """None if more than the query differs."""
    (path, before), (other, after) = _parts(old), _parts(new)
    return set(before) ^ set(after) if path == other else None
