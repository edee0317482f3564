"""Lines within an article that point to another: "Read more: ..." and its like."""

import re

from sitevec.features.noise.spans import Array
from sitevec.features.page.blocks import Layout

_PHRASES = """read (?:more|also|next)|also read|related(?: \\w+)?|don.t miss|lesen sie auch
|mehr zum thema|(?:à )?lire (?:aussi|également)|le[ae] (?:también|más)|leggi anche
|leia (?:também|mais)|читайте также|baca juga|lees ook|läs (?:mer|också)
|czytaj (?:także|też)|相关阅读|関連記事"""
_POINTER = re.compile(
    rf"\W{{0,3}}(?:{''.join(_PHRASES.splitlines())})\s?[:：|>»–—-]", re.IGNORECASE
)


def pointers(layout: Layout, among: Array) -> list[int]:
    """The blocks that begin with such a phrase and are mostly a link."""
    linked = (among & (2 * layout.linked > layout.length)).nonzero()[0].tolist()
    return [block for block in linked if _POINTER.match(layout.texts[block])]
