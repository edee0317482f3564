"""The passages in which two versions of a page differ, and how surely each is the page's own."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator

from sitevec.features.base.urls import fingerprint
from sitevec.features.changes.alignment import edits
from sitevec.features.changes.evidence import Difference, Standing
from sitevec.features.changes.links import Link, retargeted, without_tokens
from sitevec.features.changes.pairing import Pair, Side, pairs_of
from sitevec.features.changes.texts import TextChange

_MAX_JUDGED = 500
_YEAR = re.compile(r"\d{4}")
# An advertisement may keep its words while its link counts another campaign's clicks.
_CLICK_COUNTER = re.compile(
    r"//(?:ads?|adclick|clicks?|track)\.|/(?:ads?|adclick|aclk|clicks?|go|out|redirect|track)[/?]"
)
_ORDER = list(Standing)


def differences(old: Side, new: Side) -> Iterator[Difference]:
    """Those of the text in reading order, and then those of the links."""
    pairs = pairs_of(old, new)
    times = _relative_times(old, new)
    changes = [TextChange(old.text(i), new.text(j), times) for i, j in pairs]
    for change in _other_teasers(old, new, pairs, changes):
        change.is_edit = False
    replaced = [pair for pair, change in zip(pairs, changes, strict=True) if not change.is_edit]
    old.changed.update(i for i, _ in replaced if i is not None)
    new.changed.update(j for _, j in replaced if j is not None)
    gone = Counter(map(old.tree.block_path, old.changed)) if old.changed else Counter()
    come = Counter(map(new.tree.block_path, new.changed)) if new.changed else Counter()
    judged = 0  # differences that were found to be the page's own
    for (i, j), change in zip(pairs, changes, strict=True):
        if not change.edits:
            continue
        sides = [(side, block) for side, block in ((old, i), (new, j)) if block is not None]
        side, block = sides[0]
        if judged > _MAX_JUDGED:
            # The page has changed, and a closer look at the rest would take long.
            standings = [Standing.CONTENT if side.tree.kept[block] else Standing.FRAME]
        elif _is_other_menu(sides):
            standings = [Standing.FRAME]
        elif change.is_edit:
            standings = [each.zones.of_edited(at) for each, at in sides]
        else:
            path = side.tree.block_path(block)
            # In a box of teasers, as some come others go. One that is put right stays in place.
            is_put_right = len(sides) == 2 and gone[path] == 1 and side.tree.kept[block]
            takes_turns = bool(len(sides) == 2 or (gone[path] and come[path])) and not is_put_right
            standings = [each.zones.of_new(at, takes_turns) for each, at in sides]
        standing = min(standings, key=_ORDER.index)
        if standing is not Standing.FRAME:
            judged += 1
            yield change.difference(standing, _place(side, block))
        elif side.tree.linked[block]:
            # Every menu may repeat a page's new title, which is still a change to that page.
            yield change.difference(standing)._replace(edits=[])
        else:
            yield change.difference(standing)
    relinked = retargeted(old.page, new.page) if old.links != new.links else []
    for before, after in relinked[:_MAX_JUDGED]:
        if found := _link_difference(new, before, after):
            yield found


def _other_teasers(
    old: Side, new: Side, pairs: list[Pair], changes: list[TextChange]
) -> Iterator[TextChange]:
    """Links that look edited, as headlines of one pattern do, but stand for other pages.

    They are several in one list, and each differs in its own way, unlike links to a new release.
    """
    lists = defaultdict(list)
    for (i, j), change in zip(pairs, changes, strict=True):
        if i is not None and j is not None and new.tree.is_link(j):
            before, after = (map(without_tokens, s.tree.hrefs(b)) for s, b in ((old, i), (new, j)))
            if list(before) != list(after):
                lists[new.tree.block_path(j)].append(change)
    for alike in lists.values():
        if len({c.after[edit.new] for c in alike for edit in c.edits[:1]}) > 1:
            yield from alike


def _is_other_menu(sides: list[tuple[Side, int]]) -> bool:
    """Whether a row of links differs only in its items."""
    if len(sides) < 2:
        return False
    old, new = (side.zones.row_of_links(block) for side, block in sides)
    return bool(old and new and old[0] != new[0] and old[1] == new[1])


def _relative_times(old: Side, new: Side) -> list[str]:
    """The old texts of the `<time>` elements that still stand for the same moment."""
    before, after = (side.page.tree.css("time[datetime]") for side in (old, new))
    moments = {node.attributes["datetime"] for node in after}
    texts = (" ".join(n.text().split()) for n in before if n.attributes["datetime"] in moments)
    return sorted({text for text in texts if text and not _YEAR.search(text)})[:100]


def _place(side: Side, block: int) -> int:
    """What a block's place is known by on later visits, and on the site's other pages."""
    tree = side.tree
    path = tree.block_path(block)
    if path not in side.paths_that_stayed or tree.linked[block] >= 0.6:
        return path
    # One of many paragraphs is known by the last block before it that stayed.
    before = next((b for b in range(block, -1, -1) if b not in side.changed), None)
    return fingerprint(f"{path} {'' if before is None else side.texts[before]}")


def _link_difference(side: Side, before: Link, after: Link) -> Difference | None:
    block = side.tree.block_with(after.node, after.text) if side.texts else None
    if block is None or "sponsored" in (after.node.attributes.get("rel") or ""):
        return None
    if _CLICK_COUNTER.search(after.url) and not side.tree.kept[block]:
        return None
    zones = side.zones
    standing = zones.of_new(block, True) if block in side.changed else zones.of_relinked(block)
    old, new = without_tokens(before.url), without_tokens(after.url)
    keys = [fingerprint(f"{old[a]}\n{new[b]}") for a, b, _ in edits(old, new)]
    may_rotate = standing is Standing.MARGIN or old.partition("?")[0] == new.partition("?")[0]
    place = fingerprint(f"{side.tree.block_path(block)} {after.text}") if may_rotate else 0
    keys = [] if standing is Standing.FRAME else keys
    texts = [f"{link.text} <{link.url}>" for link in (before, after)]
    return Difference(texts[0], texts[1], standing, keys, place, 0)
