"""Which terms become columns: those that survive pruning, or those of an earlier export."""

import logging
from array import array
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from sitevec.features.base.errors import InputError
from sitevec.features.matrix.counts import Counts
from sitevec.features.matrix.options import Options
from sitevec.features.matrix.scheme import Scheme

logger = logging.getLogger(__name__)

_BATCH = 10_000

# The fields of a `Column`. Making millions of named tuples would slow an export.
Named = tuple[int, str, str, int]


@dataclass(frozen=True)
class Columns:
    """Each array has an entry per column. Names are streamed: they can outweigh the matrix."""

    terms: NDArray[np.integer]
    df: NDArray[np.integer]
    documents: int
    named: Callable[[], Iterator[Named]]


def choose_columns(counts: Counts, options: Options) -> Columns:
    if options.like:
        return _reuse(counts, options.like)
    snapshot = counts.snapshot
    # The default method of `isin` takes 16 bytes a term.
    wanted = np.isin(counts.term_groups, snapshot.places(options.groups), kind="sort")
    terms = np.flatnonzero(wanted).astype(np.int32)
    documents = counts.height
    if options.prunes:
        terms = terms[_prune(counts.df[terms], documents, options)]

    def named() -> Iterator[Named]:
        group_names = np.array(snapshot.groups, object)
        for start in range(0, len(terms), _BATCH):
            batch = terms[start : start + _BATCH].tolist()
            groups, df = group_names[counts.term_groups[batch]], counts.df[batch].tolist()
            yield from zip(counts.ids(batch), groups, counts.texts(batch), df, strict=True)

    return Columns(terms, counts.df[terms], documents, named)


def _prune(df: NDArray[np.int32], documents: int, options: Options) -> NDArray[np.intp]:
    def in_pages(limit: float | None, default: int) -> float:
        if limit is None:
            return default
        return limit if isinstance(limit, int) else limit * documents

    low, high = in_pages(options.min_df, 1), in_pages(options.max_df, documents)
    kept = np.flatnonzero((df >= low) & (df <= high))
    if not len(kept):
        raise InputError(
            f"pruning leaves no column: no term is in at least {low:g} "
            f"and at most {high:g} of the {documents:,} {options.by or 'page'}s"
        )
    if options.max_features is not None:
        kept = np.sort(kept[np.argsort(-df[kept], kind="stable")[: options.max_features]])
    return kept


def _reuse(counts: Counts, earlier: Scheme) -> Columns:
    if differences := earlier.recipe.differences(counts.snapshot.recipe):
        logger.warning("%s was extracted with %s", earlier.name, "; ".join(differences))
    terms, df = array("i"), array("i")
    columns = earlier.columns()
    while batch := list(islice(columns, _BATCH)):
        terms.extend(counts.find([(column.group, column.term) for column in batch]))
        df.extend(column.df for column in batch)
    return Columns(np.asarray(terms), np.asarray(df), earlier.documents, earlier.columns)
