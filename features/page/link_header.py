"""The `Link` header of RFC 8288, which says what `<link>` elements say."""

import re
from collections.abc import Iterator

from sitevec.features.base.urls import absolute

_PARAMETER = re.compile(r'\s*+;\s*+([^\s;,=]*+)(?:\s*+=\s*+(?:"((?:[^"\\]|\\.)*+)"|([^\s;,]*+)))?+')
_LINK = re.compile(rf"<([^<>]*+)>((?:{_PARAMETER.pattern})*+)")
_READ = {"alternate", "canonical", "next", "prev", "previous"}


def header_links(header: str, url: str) -> Iterator[dict[str, str | None]]:
    """The attributes of the same links as elements. `<base>` has no say in their URLs."""
    for link in _LINK.finditer(header):
        attributes = _parameters(link)
        # With an anchor, a link is about another page, or about a part of this one.
        is_own = "anchor" not in attributes or attributes["anchor"] in ("", url)
        if is_own and (href := absolute(link[1].strip(), url)):
            yield {**attributes, "href": href}


def without_hints(header: str) -> str:
    """Only the links that are read. Others, such as `preload`, may differ in every reply."""
    found = ((link[0], _parameters(link).get("rel", "")) for link in _LINK.finditer(header))
    return ", ".join(link for link, rel in found if _READ.intersection(rel.lower().split()))


def _parameters(link: re.Match[str]) -> dict[str, str]:
    """Of two with one name, the first counts."""
    found = reversed(_PARAMETER.findall(link[2]))
    return {name.lower(): quoted or bare.strip("'") for name, quoted, bare in found}
