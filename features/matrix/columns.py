"""Which terms become columns: those that survive pruning, or those of an earlier export."""

import logging
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from sitevec.features.base.batches import batched
from sitevec.features.base.errors import InputError
from sitevec.features.matrix.counts import ABSENT, Counts
from sitevec.features.matrix.derived import DOMAIN_GROUPS
from sitevec.features.matrix.manifest import Scheme
from sitevec.features.matrix.options import Options

logger = logging.getLogger(__name__)

_BATCH = 10_000

# The fields of a `Column`. Making millions of named tuples would slow an export.
Named = tuple[int, str, str, int]


@dataclass(frozen=True)
class Columns:
    """Each array has an entry per term. Names are read on demand, as they take much memory."""

    of_term: NDArray[np.int32]  # its column, or `ABSENT`
    width: int
    df: NDArray[np.int32]
    documents: int
    named: Callable[[], Iterator[Named]]

    @cached_property
    def terms(self) -> NDArray[np.int32]:
        """The term of each column, or `ABSENT`."""
        terms, used = np.full(self.width, ABSENT, np.int32), np.flatnonzero(self.of_term != ABSENT)
        terms[self.of_term[used]] = used
        return terms


def choose_columns(counts: Counts, options: Options) -> Columns:
    if options.like:
        return _reuse(counts, options.like)
    # Masks take a byte a term, where `np.isin` and lists of terms would take eight or more.
    wanted = np.zeros(len(counts.term_groups), bool)
    for group in options.groups:
        in_group = counts.term_groups == counts.groups.index(group)
        if group in DOMAIN_GROUPS:
            in_group &= counts.df > 0  # or each crawled site's own domain would be an empty column
        wanted |= in_group
    if options.prunes:
        _prune(wanted, counts.df, counts.height, options)
    of_term, width = np.full(len(wanted), ABSENT, np.int32), 0
    for terms in _places(wanted):
        of_term[terms] = np.arange(width, width + len(terms))
        width += len(terms)

    def named() -> Iterator[Named]:
        group_names = np.array(counts.groups, object)
        for terms in _places(of_term != ABSENT):
            groups, df = group_names[counts.term_groups[terms]], counts.df[terms].tolist()
            batch = terms.tolist()
            yield from zip(counts.ids(batch), groups, counts.texts(batch), df, strict=True)

    return Columns(of_term, width, counts.df, counts.height, named)


def _places(mask: NDArray[np.bool_]) -> Iterator[NDArray[np.intp]]:
    """Where a mask is true, in batches."""
    for start in range(0, len(mask), _BATCH):
        yield start + np.flatnonzero(mask[start : start + _BATCH])


def _prune(
    kept: NDArray[np.bool_], df: NDArray[np.int32], documents: int, options: Options
) -> None:
    """Clear the terms of `kept` that the options drop."""

    def in_pages(limit: float | None, default: int) -> float:
        if limit is None:
            return default
        return limit if isinstance(limit, int) else limit * documents

    low, high = in_pages(options.min_df, 1), in_pages(options.max_df, documents)
    kept &= df >= low
    kept &= df <= high
    if not kept.any():
        raise InputError(
            f"pruning leaves no column: no term is in at least {low:g} "
            f"and at most {high:g} of the {documents:,} {options.by or 'page'}s"
        )
    if (room := options.max_features) is not None and room < np.count_nonzero(kept):
        least = _nth_highest(df[kept], room)
        tied = kept & (df == least)
        kept &= df > least
        room -= int(np.count_nonzero(kept))
        for terms in _places(tied):
            kept[terms[:room]] = True
            room = max(room - len(terms), 0)


def _nth_highest(numbers: NDArray[np.int32], n: int) -> int:
    numbers.partition(-n)
    return int(numbers[-n])


def _reuse(counts: Counts, earlier: Scheme) -> Columns:
    if differences := earlier.recipe.differences(counts.snapshot.recipe):
        logger.warning("%s was extracted with %s", earlier.name, "; ".join(differences))
    # Both arrays have an extra last entry, since `ABSENT` is the index -1.
    size, width = len(counts.term_groups) + 1, 0
    of_term, df = np.full(size, ABSENT, np.int32), np.zeros(size, np.int32)
    for batch in batched(earlier.columns(), _BATCH):
        terms = counts.find([(column.group, column.term) for column in batch])
        of_term[terms] = np.arange(width, width + len(batch))
        df[terms] = [column.df for column in batch]
        width += len(batch)
    return Columns(of_term[:-1], width, df[:-1], earlier.documents, earlier.columns)
