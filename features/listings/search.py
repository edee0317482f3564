"""Finding pages by their words, ranked by BM25 on the stored vectors.

score = sum over the words of idf * tf * (K1 + 1) / (tf + K1 * (1 - B + B * length / mean length)),
where idf = ln(1 + (n - df + 0.5) / (df + 0.5)), and df of the n pages have the word.
"""

import logging
import re
from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass
from functools import partial
from itertools import product
from math import fsum

import numpy as np
from numpy.typing import NDArray

from sitevec.features.base import checks
from sitevec.features.base.errors import InputError
from sitevec.features.listings import Listing
from sitevec.features.selection import Selection, select
from sitevec.features.store.database import Database
from sitevec.features.store.snapshot import Snapshot, postings
from sitevec.features.store.vocabulary import term_ids

logger = logging.getLogger(__name__)

K1, B = 1.2, 0.75
_WEIGHTS = {"title": 2, "body": 1}  # what one use of a word adds to its tf
# Half a snippet. It ends at a space, unless the script has none.
_PIECE = re.compile(r".{1,100}$|.{50,100} |.{100}")


@dataclass(frozen=True)
class Hit:
    url: str
    title: str
    score: float
    snippet: str | None  # None if the text was not kept


def search(snapshot: Snapshot, query: str, top: int) -> list[Hit]:
    """The `top` best of the pages that have any of the words."""
    pages, analyzer = snapshot.pages, snapshot.recipe.analyzer
    # Stop words and stems depend on the language, so each page is asked in its own.
    asked = {each: analyzer.terms(query, each) for each in {page.language for page in pages}}
    words = sorted(set().union(*asked.values()))
    if not words:
        if pages:
            what = "stop words or signs" if analyzer.digits else "stop words, numbers or signs"
            logger.warning("%r has only %s, which are not indexed", query, what)
        return []
    tf, lengths = _frequencies(snapshot, words)
    df = np.count_nonzero(tf, axis=0)
    idf = np.log1p((len(pages) - df + 0.5) / (df + 0.5))
    rows = np.flatnonzero(tf.any(axis=1))
    is_asked = {language: [word in asked[language] for word in words] for language in asked}
    languages = (pages[row].language for row in rows.tolist())
    tf = tf[rows] * np.reshape([is_asked[each] for each in languages], (-1, len(words)))
    norms = K1 * (1 - B + B * lengths[rows] / max(lengths.mean(), 1))
    scores = (tf * (K1 + 1) / (tf + norms[:, None])) @ idf
    best = [n for n in np.argsort(-scores.round(9), kind="stable")[:top] if scores[n] > 0]

    hits, weights = [], dict(zip(words, idf.tolist(), strict=True))
    for n, text in zip(best, snapshot.texts(rows[best].tolist()), strict=True):
        page = pages[rows[n]]
        snippet = text and _snippet(text, weights, partial(analyzer.terms, language=page.language))
        hits.append(Hit(page.url, page.title, float(f"{scores[n]:.6g}"), snippet))
    return hits


def _frequencies(
    snapshot: Snapshot, words: list[str]
) -> tuple[NDArray[np.float32], NDArray[np.int64]]:
    """Each page's tf of each word, and its length in characters."""
    names = list(product(_WEIGHTS, words))
    found = zip(term_ids(snapshot.db, names), names, strict=True)
    known = {term: name for term, name in found if term is not None}
    counts, lengths = postings(snapshot, list(known))
    tf = np.zeros((len(lengths), len(words)), np.float32)
    for column, (group, word) in enumerate(known.values()):
        tf[:, words.index(word)] += _WEIGHTS[group] * counts[:, column]
    return tf, lengths + np.array([len(page.title) for page in snapshot.pages], np.int64)


def _snippet(text: str, weights: dict[str, float], terms: Callable[[str], Iterable[str]]) -> str:
    """The first stretch of about 200 characters that has the most of the words, by their idf."""
    pieces = _PIECE.findall(" ".join(text.split()))
    pairs = ("".join(pieces[start : start + 2]) for start in range(max(len(pieces) - 1, 1)))
    return max(pairs, key=lambda pair: fsum(weights.get(term, 0) for term in terms(pair))).strip()


def list_hits(db: Database, selection: Selection, words: str, top: int) -> Listing:
    if not isinstance(words, str) or not words.strip():
        raise InputError(f"give the words to search for as text, not {words!r}")
    top = checks.positive("top", top)
    with select(db, selection, empty=True) as snapshot:
        hits = search(snapshot, words, top)
    return Listing({"url": str, "title": str, "score": float, "snippet": str}, map(asdict, hits))
