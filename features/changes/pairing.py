"""Which blocks differ between two versions, and which took the place of which."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cached_property
from itertools import product

from sitevec.features.changes.alignment import hunks
from sitevec.features.changes.texts import as_seen
from sitevec.features.changes.zones import Zones
from sitevec.features.extraction import Extraction
from sitevec.features.noise.verdicts import Noise, Verdicts, judge
from sitevec.features.page.boxes import Boxes
from sitevec.features.text.similarity import SIMILAR, bag, similarity

_MAX_PAIRS = 2500

Pair = tuple[int | None, int | None]  # a block of the old version and one of the new


class Side:
    """One of the two versions. The noise model runs only if something differs."""

    def __init__(self, extraction: Extraction) -> None:
        self._extraction = extraction
        self.page, self.links = extraction.page, extraction.links
        self.texts = list(map(as_seen, self.page.layout.texts))
        self.changed: set[int] = set()  # the blocks that the other version has nothing like

    @property
    def boxes(self) -> Boxes:
        return self.page.boxes

    @cached_property
    def verdicts(self) -> Verdicts:
        verdicts = self._extraction.verdicts
        # A recipe that keeps all text says nothing of where the content is.
        if verdicts is None or self._extraction.recipe.noise is not Noise.MODEL:
            verdicts = judge(self.page, self.page.layout, Noise.MODEL)
        return verdicts

    @cached_property
    def zones(self) -> Zones:
        return Zones(self.page, self.verdicts, self.changed)

    def tag(self, block: int) -> str:
        return self.boxes.tag(self.boxes.owners[block])

    def text(self, block: int | None) -> str:
        return "" if block is None else self.texts[block]


def pairs_of(old: Side, new: Side) -> list[Pair]:
    """The blocks that differ, in reading order."""
    return [pair for a, b in _real_hunks(old, new) for pair in _paired(old, new, a, b)]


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
    return side.tag(block) != "td" or bool(side.boxes.linked[block])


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
            free[old.boxes.block_path(i)].append(i)
    for j in come:
        if j not in partners and (alike := free[new.boxes.block_path(j)]):
            partners[j] = alike.pop()
    # A class such as "in-stock" may change with the text.
    if len(gone) == len(come) == 1 and old.tag(gone[0]) == new.tag(come[0]):
        partners[come[0]] = gone[0]
    removed: list[Pair] = [(i, None) for i in sorted(set(gone) - set(partners.values()))]
    return removed + [(partners.get(j), j) for j in come]
