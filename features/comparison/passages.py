"""The passages in which two versions of a page differ, and how surely each is the page's own."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product

from sitevec.features.base.urls import fingerprint
from sitevec.features.comparison.alignment import SIMILAR, Edit, bag, edits, hunks, similarity
from sitevec.features.comparison.evidence import Difference, Standing
from sitevec.features.comparison.links import Link, retargeted, without_tokens
from sitevec.features.comparison.structure import Structure
from sitevec.features.comparison.wording import PRICE, volatile_spans
from sitevec.features.comparison.zones import Zones
from sitevec.features.content.noise import Noise, Verdicts, judge
from sitevec.features.extraction import Extraction

_MAX_PAIRS = 2500
_MAX_TIME_LENGTH = 40
_LABEL_LENGTH = 80
_YEAR = re.compile(r"\d{4}")
_ORDER = list(Standing)

Pair = tuple[int | None, int | None]  # a block of the old version and one of the new


class Side:
    """One of the two versions. The noise model runs only if something differs."""

    def __init__(self, extraction: Extraction) -> None:
        if extraction.layout is None:
            extraction.add_blocks()
        assert extraction.layout is not None
        self._extraction = extraction
        self.page, self.layout = extraction.page, extraction.layout
        self.texts = self.layout.texts
        self.changed: set[int] = set()  # the blocks that the other version has nothing like

    @cached_property
    def tree(self) -> Structure:
        verdicts = self._extraction.verdicts
        # A recipe that keeps all text says nothing of where the content is.
        if not isinstance(verdicts, Verdicts) or self._extraction.recipe.noise is not Noise.MODEL:
            verdicts = judge(self.page, self.layout, Noise.MODEL)
        return Structure(verdicts)

    @cached_property
    def zones(self) -> Zones:
        return Zones(self.page, self.tree, self.changed)

    @cached_property
    def paths_that_stayed(self) -> set[int]:
        stayed = (b for b, kept in enumerate(self.tree.kept) if kept and b not in self.changed)
        return set(map(self.tree.block_path, stayed))

    def tag(self, block: int) -> str:
        return self.tree.tag(self.tree.owners[block])

    def text(self, block: int | None) -> str:
        return "" if block is None else self.texts[block]


def text_difference(before: str | None, after: str | None) -> Difference | None:
    """Of two texts of the content. None if only spacing, relative times and counters differ."""
    change = _Change(before or "", after or "")
    return change.difference(Standing.CONTENT) if change.edits else None


@dataclass
class _Change:
    before: str
    after: str
    times: Sequence[str] = ()  # texts that are known to be relative times

    @cached_property
    def is_edit(self) -> bool:
        """Whether one text came of the other, rather than took its place."""
        return similarity(bag(self.before), bag(self.after)) >= SIMILAR

    @cached_property
    def edits(self) -> list[Edit]:
        """Without those of spacing, relative times and counters."""
        before, after = self.before, self.after
        if before.replace(" ", "") == after.replace(" ", ""):
            return []
        whole = [Edit(slice(0, len(before)), slice(0, len(after)), "")]
        if not self.is_edit and max(len(before), len(after)) > _LABEL_LENGTH:
            return whole
        old, new = volatile_spans(before, after), volatile_spans(after, before)
        old += ((at, at + len(time)) for time in self.times if (at := before.find(time)) >= 0)
        found = [
            edit
            for edit in edits(before, after)
            # As it ages, "3 days ago" turns into a date.
            if not (_is_within(edit.old, old) and _length(edit.new) <= _MAX_TIME_LENGTH)
            and not (_is_within(edit.new, new) and not _length(edit.old))
        ]
        return whole if found and not self.is_edit else found

    def difference(self, standing: Standing, place: int = 0) -> Difference:
        before, after = self.before, self.after
        keys = [fingerprint(f"{before[a]}\n{after[b]}\n{around}") for a, b, around in self.edits]
        is_count = len(before) <= _LABEL_LENGTH and bag(before) == bag(after)
        may_rotate = standing is Standing.MARGIN or (before and after and not self.is_edit)
        if not (may_rotate or is_count) or standing is Standing.FACT:
            place = 0
        if self.is_edit and PRICE.search(before):
            place = 0
        size = sum(_length(edit.old) for edit in self.edits)
        return Difference(before or None, after or None, standing, keys, place, size)


def _is_within(run: slice, spans: list[tuple[int, int]]) -> bool:
    return any(start - 1 <= run.start and run.stop <= stop for start, stop in spans)


def _length(run: slice) -> int:
    return int(run.stop - run.start)


def differences(old: Side, new: Side) -> Iterator[Difference]:
    """Those of the text in reading order, and then those of the links."""
    pairs = [pair for a, b in _real_hunks(old, new) for pair in _paired(old, new, a, b)]
    times = _relative_times(old, new)
    changes = [_Change(old.text(i), new.text(j), times) for i, j in pairs]
    for change in _other_teasers(old, new, pairs, changes):
        change.is_edit = False
    replaced = [pair for pair, change in zip(pairs, changes, strict=True) if not change.is_edit]
    old.changed.update(i for i, _ in replaced if i is not None)
    new.changed.update(j for _, j in replaced if j is not None)
    gone = Counter(map(old.tree.block_path, old.changed)) if old.changed else Counter()
    come = Counter(map(new.tree.block_path, new.changed)) if new.changed else Counter()
    for (i, j), change in zip(pairs, changes, strict=True):
        if not change.edits:
            continue
        sides = [(side, block) for side, block in ((old, i), (new, j)) if block is not None]
        side, block = sides[0]
        if change.is_edit:
            standings = [each.zones.of_edited(at) for each, at in sides]
        else:
            path = side.tree.block_path(block)
            # In a box of teasers, as some come others go. One that is put right stays in place.
            is_put_right = len(sides) == 2 and gone[path] == 1 and side.tree.kept[block]
            takes_turns = bool(len(sides) == 2 or (gone[path] and come[path])) and not is_put_right
            standings = [each.zones.of_new(at, takes_turns) for each, at in sides]
        standing = min(standings, key=_ORDER.index)
        if standing is not Standing.FRAME:
            yield change.difference(standing, _place(side, block))
        elif side.tree.linked[block]:
            # Every menu may repeat a page's new title, which is still a change to that page.
            yield change.difference(standing)._replace(edits=[])
        else:
            yield change.difference(standing)
    for before, after in retargeted(old.page, new.page):
        if found := _link_difference(new, before, after):
            yield found


def _other_teasers(
    old: Side, new: Side, pairs: list[Pair], changes: list[_Change]
) -> Iterator[_Change]:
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


def _relative_times(old: Side, new: Side) -> list[str]:
    """The old texts of the `<time>` elements that still stand for the same moment."""
    before, after = (side.page.tree.css("time[datetime]") for side in (old, new))
    moments = {node.attributes["datetime"] for node in after}
    texts = (" ".join(n.text().split()) for n in before if n.attributes["datetime"] in moments)
    return sorted({text for text in texts if text and not _YEAR.search(text)})[:100]


def _real_hunks(old: Side, new: Side) -> list[tuple[list[int], list[int]]]:
    """Without the blocks that only moved, and the text that was only cut into other blocks."""
    found = [(a, b) for a, b in hunks(old.texts, new.texts) if _joined(old, a) != _joined(new, b)]
    gone = Counter(old.texts[i] for a, _ in found for i in a if _may_move(old, i))
    moved = gone & Counter(new.texts[j] for _, b in found for j in b if _may_move(new, j))
    left = {old: moved, new: moved.copy()}

    def unmoved(side: Side, blocks: range) -> Iterator[int]:
        for block in blocks:
            if left[side][side.texts[block]] > 0:
                left[side][side.texts[block]] -= 1
            else:
                yield block

    return [(list(unmoved(old, a)), list(unmoved(new, b))) for a, b in found]


def _joined(side: Side, blocks: range) -> str:
    return "".join(side.texts[blocks.start : blocks.stop]).replace(" ", "")


def _may_move(side: Side, block: int) -> bool:
    """Two cells of a table that swap their values have changed. Two teasers have not."""
    return side.tag(block) != "td" or bool(side.tree.linked[block])


def _paired(old: Side, new: Side, gone: list[int], come: list[int]) -> list[Pair]:
    """Match each block with the one that is most like it, or else with the one in its place."""
    partners: dict[int, int] = {}  # the old block of each new one
    if len(gone) * len(come) <= _MAX_PAIRS:
        bags = [(i, bag(old.texts[i])) for i in gone], [(j, bag(new.texts[j])) for j in come]
        ranked = sorted((-similarity(a, b), i, j) for (i, a), (j, b) in product(*bags))
        for score, i, j in ranked:
            if -score >= SIMILAR and j not in partners and i not in partners.values():
                partners[j] = i
    taken, free = set(partners.values()), defaultdict(list)
    for i in reversed(gone):
        if i not in taken:
            free[old.tree.block_path(i)].append(i)
    for j in come:
        if j not in partners and (alike := free[new.tree.block_path(j)]):
            partners[j] = alike.pop()
    # A class such as "in-stock" may change with the text.
    if len(gone) == len(come) == 1 and old.tag(gone[0]) == new.tag(come[0]):
        partners[come[0]] = gone[0]
    removed: list[Pair] = [(i, None) for i in sorted(set(gone) - set(partners.values()))]
    return removed + [(partners.get(j), j) for j in come]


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
    blocks = side.tree.blocks_with(after.node, after.text) if side.texts else []
    if not blocks or "sponsored" in (after.node.attributes.get("rel") or ""):
        return None
    block, zones = blocks[0], side.zones
    standing = zones.of_new(block, True) if block in side.changed else zones.of_relinked(block)
    old, new = without_tokens(before.url), without_tokens(after.url)
    keys = [fingerprint(f"{old[a]}\n{new[b]}") for a, b, _ in edits(old, new)]
    may_rotate = standing is Standing.MARGIN or old.partition("?")[0] == new.partition("?")[0]
    place = fingerprint(f"{side.tree.block_path(block)} {after.text}") if may_rotate else 0
    keys = [] if standing is Standing.FRAME else keys
    texts = [f"{link.text} <{link.url}>" for link in (before, after)]
    return Difference(texts[0], texts[1], standing, keys, place, 0)
