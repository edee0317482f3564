"""Pictures in the content that came, went or were replaced."""

import re
from collections.abc import Iterator
from itertools import zip_longest
from urllib.parse import unquote

from selectolax.lexbor import LexborNode

from sitevec.features.base.urls import fingerprint
from sitevec.features.changes.differences import Difference, Standing
from sitevec.features.changes.links import PICTURE, without_tokens
from sitevec.features.changes.pairing import Side
from sitevec.features.groups.resources import image_sources

_MAX_PICTURES = 50
# Without the size or the hash that a site adds to it.
_NAME = re.compile(rf"([^/=]+?)(?:[-_@]\d+x\d*|[-.~_][0-9a-f]{{6,}}){{0,3}}{PICTURE.pattern}")


def picture_differences(old: Side, new: Side) -> Iterator[Difference]:
    """Those of menus, teasers and advertisements are left out, as are copies in other sizes."""
    before, after = _pictures(old), _pictures(new)
    gone = [name for name in before if name not in after and old.zones.is_own_picture(before[name])]
    come = [name for name in after if name not in before and new.zones.is_own_picture(after[name])]
    for a, b in zip_longest(gone[:_MAX_PICTURES], come[:_MAX_PICTURES]):
        texts = a and _shown(old, before[a]), b and _shown(new, after[b])
        yield Difference(*texts, Standing.MARGIN, [fingerprint(f"{a}\n{b}")])


def _pictures(side: Side) -> dict[str, LexborNode]:
    """By the file's name, which stays when a site moves its pictures or resizes them."""
    found: dict[str, LexborNode] = {}
    for node in side.page.referrers["img"]:
        if url := _source(side, node):
            names = _NAME.findall(unquote(url).lower()[-300:])
            found.setdefault(names[-1] if names else without_tokens(url), node)
    return found


def _source(side: Side, node: LexborNode) -> str | None:
    return next(filter(None, map(side.page.resolve, image_sources(node.attributes))), None)


def _shown(side: Side, node: LexborNode) -> str:
    alt = " ".join((node.attributes.get("alt") or "").split())
    return f"picture{f': {alt}' * bool(alt)} <{_source(side, node)}>"
