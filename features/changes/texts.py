"""How one block's text differs from another's."""

import re
import unicodedata
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

from sitevec.features.base.urls import fingerprint
from sitevec.features.changes.alignment import Edit, edits
from sitevec.features.changes.differences import REFORMATTED, Difference, Reason, Standing
from sitevec.features.page.dates import DateReader, fold
from sitevec.features.page.stamps import Span, stamp_spans
from sitevec.features.text.similarity import SIMILAR, bag, similarity, words_and_numbers

# Soft hyphens, joiners, and marks of direction.
_UNSEEN = re.compile("[\xad\u034f\u061c\u200b-\u200f\u202a-\u202e\u2060-\u2069\ufe0e\ufe0f\ufeff]")
_DIGIT = re.compile(r"\d")
_MAX_STAMP_LENGTH = 40
_MAX_DATE_WORDS = 4
_LABEL_LENGTH = 80


def as_seen(text: str) -> str:
    """Without the differences that a reader cannot see."""
    return text if text.isascii() else unicodedata.normalize("NFC", _UNSEEN.sub("", text))


@dataclass
class TextChange:
    before: str
    after: str
    language: str | None = None

    @cached_property
    def is_edit(self) -> bool:
        """Whether the new text is an edit of the old one, and not another text in its place."""
        return similarity(bag(self.before), bag(self.after)) >= SIMILAR

    @cached_property
    def edits(self) -> list[Edit]:
        """Empty if only the spacing differs."""
        before, after = self.before, self.after
        if before.replace(" ", "") == after.replace(" ", ""):
            return []
        if not self.is_edit and max(len(before), len(after)) > _LABEL_LENGTH:
            return [self._whole]
        return edits(before, after)

    @property
    def _whole(self) -> Edit:
        return Edit(slice(0, len(self.before)), slice(0, len(self.after)), "")

    def is_stamp(
        self,
        elements: Collection[str] = (),
        is_beside_content: bool = False,
        times: Collection[str] = (),
    ) -> bool:
        """Whether nothing but stamps differ. `times` are texts that are known to be stamps."""
        old, new = (stamp_spans(t, elements, is_beside_content) for t in (self.before, self.after))
        old += ((at, at + len(time)) for time in times if (at := self.before.find(time)) >= 0)

        def is_of_stamp(edit: Edit) -> bool:
            gone, come = self.before[edit.old], self.after[edit.new]
            if not (gone and come):
                return _is_within(edit.old, old) or (not gone and _is_within(edit.new, new))
            # As it ages, "3 days ago" turns into a date, and so does "today at 9:00".
            is_time = _is_within(edit.new, new) or gone in times or bool(_DIGIT.search(self.after))
            return is_time and _starts_within(edit.old, old) and len(come) <= _MAX_STAMP_LENGTH

        return bool(old or new) and all(map(is_of_stamp, self.edits))

    @cached_property
    def is_reformatted(self) -> bool:
        """Whether a date is only written in another way, as "8 nov" and "Nov 8" are."""
        if not (self.before and self.after and _DIGIT.search(self.before)):
            return False
        old, new = _differing(words_and_numbers(self.before), words_and_numbers(self.after))
        numbers, later = ([word for word in each if word[0].isdigit()] for each in (old, new))
        is_reordered = numbers and numbers == later and sorted(old) == sorted(new)
        return bool(is_reordered and len(old) <= _MAX_DATE_WORDS) or self._has_same_dates

    @property
    def _has_same_dates(self) -> bool:
        """Whether it has dates, and nothing but their spelling differs."""
        before, after = (_with_iso_dates(text, self.language) for text in (self.before, self.after))
        return before == after and fold(self.before) != fold(self.after)

    def difference(
        self, verdict: Standing | Reason, place: int = 0, is_link: bool = False
    ) -> Difference:
        before, after = self.before, self.after
        found = self.edits if self.is_edit else [self._whole]
        keys = [fingerprint(f"{before[a]}\n{after[b]}\n{around}") for a, b, around in found]
        if isinstance(verdict, Reason):
            # Other pages may have the same edit where it is not taken for noise. But every menu
            # may repeat a page's new title, which is still a change to that page.
            return Difference.muted(before, after, verdict)._replace(edits=[] if is_link else keys)
        if self.is_reformatted:
            return Difference(before, after, Standing.MARGIN, [REFORMATTED])
        size = sum(len(before[edit.old]) for edit in found)
        return Difference(before or None, after or None, verdict, keys, place, size, is_link)


def _differing(old: list[str], new: list[str]) -> tuple[list[str], list[str]]:
    """Without their common start and end."""
    while old and new and old[0] == new[0]:
        old, new = old[1:], new[1:]
    while old and new and old[-1] == new[-1]:
        old, new = old[:-1], new[:-1]
    return old, new


def _with_iso_dates(text: str, language: str | None) -> str:
    folded = fold(text)
    for start, end, day in reversed(list(DateReader(language, None).find(text))):
        folded = f"{folded[:start]}{day}{folded[end:]}"
    return folded


def _is_within(run: slice, spans: list[Span]) -> bool:
    return any(start - 1 <= run.start and run.stop <= stop for start, stop in spans)


def _starts_within(run: slice, spans: list[Span]) -> bool:
    return any(start <= run.start < stop for start, stop in spans)
