"""The passages, links and pictures in which two versions differ, each with where it stands."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import zip_longest
from urllib.parse import unquote

from selectolax.lexbor import LexborNode

from sitevec.features.base.urls import fingerprint
from sitevec.features.changes.alignment import edits
from sitevec.features.changes.differences import Difference, Reason, Standing
from sitevec.features.changes.links import PICTURE, Link, is_file, retargeted, without_tokens
from sitevec.features.changes.pairing import Pair, Side, pairs_of
from sitevec.features.changes.texts import TextChange
from sitevec.features.groups.resources import image_sources

_MAX_JUDGED = 500
_TOKENS_SHOWN = 3
_YEAR = re.compile(r"\d{4}")
# An advertisement may keep its words while its link counts another campaign's clicks.
_CLICK_COUNTER = re.compile(
    r"//(?:ads?|adclick|clicks?|track)\.|/(?:ads?|adclick|aclk|clicks?|go|out|redirect|track)[/?]"
)
_SUREST_FIRST = [*Standing, *Reason]

_SideBlock = tuple[Side, int]

_MAX_PICTURES = 50
# A file's name, without the size or the hash that a site adds to it.
_PICTURE_NAME = re.compile(
    rf"([^/=]+?)(?:[-_@]\d+x\d*|[-.~_][0-9a-f]{{6,}}){{0,3}}{PICTURE.pattern}"
)


def differences(old: Side, new: Side) -> Iterator[Difference]:
    """Those of the text in reading order, and then those of the links."""
    yield from _text_differences(old, new)
    relinked = retargeted(old.page, new.page) if old.links != new.links else []
    for before, after, _ in [each for each in relinked if not each[2]][:_MAX_JUDGED]:
        yield _link_difference(new, before, after)
    for before, after, _ in [each for each in relinked if each[2]][:_TOKENS_SHOWN]:
        yield Difference.muted(_shown(before), _shown(after), Reason.TOKEN)


def _text_differences(old: Side, new: Side) -> Iterator[Difference]:
    pairs, times = pairs_of(old, new), _relative_times(old, new)
    changes = [TextChange(old.text(i), new.text(j), new.page.language) for i, j in pairs]
    for change in _other_teasers(old, new, pairs, changes):
        change.is_edit = False
    replaced = [pair for pair, change in zip(pairs, changes, strict=True) if not change.is_edit]
    old.changed.update(i for i, _ in replaced if i is not None)
    new.changed.update(j for _, j in replaced if j is not None)
    gone, come = (Counter(side.boxes.block_path(b) for b in side.changed) for side in (old, new))
    own = 0
    for (i, j), change in zip(pairs, changes, strict=True):
        if not change.edits:
            continue
        blocks = [(side, block) for side, block in ((old, i), (new, j)) if block is not None]
        side, block = blocks[0]
        path, is_link = side.boxes.block_path(block), side.boxes.is_link(block)
        if own > _MAX_JUDGED:
            # The page has changed, and a closer look at the rest would take long.
            yield change.difference(
                Standing.CONTENT if side.verdicts.kept[block] else Standing.FRAME
            )
            continue
        # In a box of teasers, as some come others go. One that is put right stays in place.
        is_put_right = len(blocks) == 2 and gone[path] == 1 and side.verdicts.kept[block]
        takes_turns = (len(blocks) == 2 or gone[path] == come[path]) and not is_put_right
        verdict = _verdict(change, blocks, takes_turns, times)
        own += isinstance(verdict, Standing)
        may_rotate = verdict is Standing.FRAME or (verdict is Standing.MARGIN and is_link)
        yield change.difference(verdict, path if may_rotate else 0, is_link)


def _verdict(
    change: TextChange, blocks: list[_SideBlock], takes_turns: bool, times: list[str]
) -> Standing | Reason:
    """Where the two versions disagree, the one by which it is more surely the page's own counts."""
    elements = {text for side, block in blocks for text in side.boxes.inline_texts(block)}
    is_beside_content = all(side.zones.is_beside_content(block) for side, block in blocks)
    if change.is_stamp(elements, is_beside_content, times):
        return Reason.STAMP
    if _is_other_menu(blocks):
        return Reason.MENU
    if change.is_edit:
        verdicts = [side.zones.of_edited(block) for side, block in blocks]
    else:
        verdicts = [side.zones.of_new(block, takes_turns) for side, block in blocks]
    return min(verdicts, key=_SUREST_FIRST.index)


def _other_teasers(
    old: Side, new: Side, pairs: list[Pair], changes: list[TextChange]
) -> Iterator[TextChange]:
    """Links that look edited, as headlines of one pattern do, but stand for other pages.

    They are several in one list, and each differs in its own way, unlike links to a new release.
    """
    lists = defaultdict(list)
    for (i, j), change in zip(pairs, changes, strict=True):
        if i is not None and j is not None and new.boxes.is_link(j):
            before, after = (map(without_tokens, s.boxes.hrefs(b)) for s, b in ((old, i), (new, j)))
            if list(before) != list(after):
                lists[new.boxes.block_path(j)].append(change)
    for alike in lists.values():
        if len({c.after[edit.new] for c in alike for edit in c.edits[:1]}) > 1:
            yield from alike


def _is_other_menu(blocks: list[_SideBlock]) -> bool:
    """Whether a row of links differs only in its items."""
    if len(blocks) < 2:
        return False
    old, new = (side.zones.row_of_links(block) for side, block in blocks)
    return bool(old and new and old[0] != new[0] and old[1] == new[1])


def _relative_times(old: Side, new: Side) -> list[str]:
    """The old texts of the `<time>` elements that still stand for the same moment."""
    before, after = (side.page.tree.css("time[datetime]") for side in (old, new))
    moments = {node.attributes["datetime"] for node in after}
    texts = (" ".join(n.text().split()) for n in before if n.attributes["datetime"] in moments)
    return sorted({text for text in texts if text and not _YEAR.search(text)})[:100]


def _link_difference(side: Side, before: Link, after: Link) -> Difference:
    block = side.boxes.block_with(after.node, after.text) if side.texts else None
    verdict: Standing | Reason
    if block is None:
        verdict = Reason.HIDDEN
    elif "sponsored" in (after.node.attributes.get("rel") or "") or (
        _CLICK_COUNTER.search(after.url)
        and not side.verdicts.kept[block]
        and not is_file(after.url)
    ):
        verdict = Reason.ADVERTISEMENT
    elif block in side.changed:
        verdict = side.zones.of_new(block, takes_turns=True)
    else:
        verdict = side.zones.of_relinked(block)
    if isinstance(verdict, Reason):
        return Difference.muted(_shown(before), _shown(after), verdict)._replace(is_link=True)
    old, new = without_tokens(before.url), without_tokens(after.url)
    keys = [fingerprint(f"{old[a]}\n{new[b]}") for a, b, _ in edits(old, new)]
    # A query that differs in this link on most of the site's pages is a token of some kind.
    if old.partition("?")[0] == new.partition("?")[0] and verdict is not Standing.FACT:
        place = fingerprint(after.text)
        return Difference(_shown(before), _shown(after), Standing.FRAME, keys, place, is_link=True)
    return Difference(_shown(before), _shown(after), verdict, keys, is_link=True)


def _shown(link: Link) -> str:
    return f"{link.text} <{link.url}>"


def picture_differences(old: Side, new: Side) -> Iterator[Difference]:
    """Those of menus, teasers and advertisements are left out, as are copies in other sizes."""
    before, after = _pictures(old), _pictures(new)
    gone = [name for name in before if name not in after and old.zones.is_own_picture(before[name])]
    come = [name for name in after if name not in before and new.zones.is_own_picture(after[name])]
    for a, b in zip_longest(gone[:_MAX_PICTURES], come[:_MAX_PICTURES]):
        texts = a and _shown_picture(old, before[a]), b and _shown_picture(new, after[b])
        yield Difference(*texts, Standing.MARGIN, [fingerprint(f"{a}\n{b}")])


def _pictures(side: Side) -> dict[str, LexborNode]:
    """By the file's name, which stays when a site moves its pictures or resizes them."""
    found: dict[str, LexborNode] = {}
    for node in side.page.referrers["img"]:
        if url := _source(side, node):
            names = _PICTURE_NAME.findall(unquote(url).lower()[-300:])
            found.setdefault(names[-1] if names else without_tokens(url), node)
    return found


def _source(side: Side, node: LexborNode) -> str | None:
    return next(filter(None, map(side.page.resolve, image_sources(node.attributes))), None)


def _shown_picture(side: Side, node: LexborNode) -> str:
    alt = " ".join((node.attributes.get("alt") or "").split())
    return f"picture{f': {alt}' * bool(alt)} <{_source(side, node)}>"
