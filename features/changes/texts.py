"""How one block's text differs from another's."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from sitevec.features.base.urls import fingerprint
from sitevec.features.changes.alignment import SIMILAR, Edit, bag, edits, similarity
from sitevec.features.changes.evidence import Difference, Standing
from sitevec.features.changes.wording import PRICE, volatile_spans

_MAX_TIME_LENGTH = 40
_LABEL_LENGTH = 80


@dataclass
class TextChange:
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


def text_difference(before: str | None, after: str | None) -> Difference | None:
    """Of two texts of the content. None if only spacing, relative times and counters differ."""
    change = TextChange(before or "", after or "")
    return change.difference(Standing.CONTENT) if change.edits else None


def _is_within(run: slice, spans: list[tuple[int, int]]) -> bool:
    return any(start - 1 <= run.start and run.stop <= stop for start, stop in spans)


def _length(run: slice) -> int:
    return int(run.stop - run.start)
