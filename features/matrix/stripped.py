"""Counts with the words of site templates moved from `body` to `boilerplate`."""

import logging
from collections.abc import Iterator, Sequence

import numpy as np
from scipy.sparse import csr_array

from sitevec.features.base.batches import batched
from sitevec.features.base.errors import StoreError
from sitevec.features.base.scratch import DiskList
from sitevec.features.matrix.counts import ABSENT, Counts
from sitevec.features.noise.templates import Templates, find_templates
from sitevec.features.noise.verdicts import Verdict, judge
from sitevec.features.page.blocks import segment
from sitevec.features.page.document import Page
from sitevec.features.store.snapshot import BATCH_ROWS, Snapshot

logger = logging.getLogger(__name__)

# A word that no stored page has as boilerplate gets its id in `body` plus this, which is past
# every id that a store can give.
NEW_TERM_IDS = 2**32


class StrippedCounts(Counts):
    """The store is only read: words new to `boilerplate` are numbered after the stored terms."""

    def __init__(self, snapshot: Snapshot) -> None:
        super().__init__(snapshot)
        self._stored = stored = Counts(snapshot)
        self._moved = _template_words(stored)
        is_moved = np.zeros(snapshot.width, bool)
        for piece in self._moved_batches():
            is_moved[piece.indices] = True
        words = np.flatnonzero(is_moved)
        self._target_of = np.full(snapshot.width, ABSENT, np.int32)
        for some in batched(map(int, words), 10_000):
            names = [("boilerplate", text) for text in stored.texts(some)]
            self._target_of[some] = stored.find(names)
        self._new_words = words[self._target_of[words] == ABSENT]
        self._target_of[self._new_words] = snapshot.width + np.arange(len(self._new_words))
        boilerplate = np.full(len(self._new_words), snapshot.groups.index("boilerplate"), np.int16)
        self.term_groups = np.concatenate([snapshot.term_groups, boilerplate])

    def batches(self) -> Iterator[csr_array]:
        for batch, words in zip(self._stored.batches(), self._moved_batches(), strict=True):
            # A later release may read a page differently, but no count may fall below zero.
            moved = words.minimum(batch)
            shape = batch.shape[0], len(self.term_groups)
            added = csr_array((moved.data, self._target_of[moved.indices], moved.indptr), shape)
            remaining = batch - moved
            remaining.resize(shape)
            yield remaining + added.sorted_indices()

    def ids(self, terms: list[int]) -> list[int]:
        stored, new_words = self._split(terms)
        return stored + [NEW_TERM_IDS + word for word in new_words]

    def texts(self, terms: list[int]) -> list[str]:
        stored, new_words = self._split(terms)
        return self._stored.texts(stored) + self._stored.texts(new_words)

    def find(self, names: Sequence[tuple[str, str]]) -> list[int]:
        terms = self._stored.find(names)
        missing = [
            n for n, (group, _) in enumerate(names) if group == "boilerplate" and terms[n] == ABSENT
        ]
        words = self._stored.find([("body", names[place][1]) for place in missing])
        for place, word in zip(missing, words, strict=True):
            if word != ABSENT:
                terms[place] = int(self._target_of[word])
        return terms

    def _moved_batches(self) -> Iterator[csr_array]:
        for vectors in batched(self._moved, BATCH_ROWS):
            pages = [np.frombuffer(cells or b"", np.int32).reshape(-1, 2) for (cells,) in vectors]
            terms, counts = np.concatenate(pages).T.copy()
            ends = np.cumsum([0, *map(len, pages)], dtype=np.int32)
            shape = len(pages), self.snapshot.width
            yield csr_array((counts.astype(np.float32), terms, ends), shape)

    def _split(self, terms: list[int]) -> tuple[list[int], list[int]]:
        """The stored terms, and the `body` ids of the words that are new to `boilerplate`."""
        width = self.snapshot.width
        new_words = [int(self._new_words[term - width]) for term in terms if term >= width]
        return terms[: len(terms) - len(new_words)], new_words


def _template_words(stored: Counts) -> Sequence[tuple[bytes | None]]:
    """For each page, the packed pairs of `_words_in`; None where it has no HTML."""
    snapshot = stored.snapshot
    templates = find_templates(filter(None, _judged(snapshot)))
    found = (judged and _words_in(templates, stored, *judged) for judged in _judged(snapshot))
    packed = (None if pairs is None else np.array(pairs, np.int32).tobytes() for pairs in found)
    pages = DiskList(zip(packed), tuple)
    without_html = pages.count((None,))
    if without_html == len(snapshot.pages):
        raise StoreError(
            f"templates are found in the pages' HTML, and {snapshot.db.name} kept none"
        )
    if without_html:
        logger.warning("%d of the pages keep their templates: their HTML is gone", without_html)
    return pages


def _words_in(
    templates: Templates, stored: Counts, page: Page, verdicts: list[Verdict]
) -> list[tuple[int, int]]:
    """The `body` terms of a page's template blocks, rising, with their counts."""
    pairs = zip(verdicts, templates.strip(page, verdicts), strict=True)
    text = "\n".join(old.text for old, new in pairs if old.kept and not new.kept)
    words = stored.snapshot.recipe.analyzer.terms(text, page.language)
    found = zip(stored.find([("body", word) for word in words]), words.values(), strict=True)
    return sorted((term, count) for term, count in found if term != ABSENT)


def _judged(snapshot: Snapshot) -> Iterator[tuple[Page, list[Verdict]] | None]:
    recipe = snapshot.recipe
    for stored, html in zip(snapshot.pages, snapshot.html(), strict=True):
        if html is None:
            yield None
        else:
            page = Page(html[0], stored.url, html[1])
            yield page, list(judge(page, segment(page), recipe.noise, recipe.threshold))
