"""Finding pages by their words, ranked by BM25 on the stored vectors.

score = sum over the words of idf * tf * (K1 + 1) / (tf + K1 * (1 - B + B * length / mean length)),
where idf = ln(1 + (n - df + 0.5) / (df + 0.5)), and df of the n pages have the word.
"""

import logging
import re
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import asdict, dataclass
from functools import partial
from itertools import product
from math import fsum

import numpy as np
from numpy.typing import NDArray

from sitevec.features.base import checks
from sitevec.features.base.batches import batched
from sitevec.features.base.errors import InputError
from sitevec.features.extraction.recipe import Recipe
from sitevec.features.listings import Listing
from sitevec.features.selection import Selection, narrow
from sitevec.features.store.database import Database
from sitevec.features.store.postings import Corpus
from sitevec.features.store.runs import find_run, newest_recipe, stored_recipe
from sitevec.features.store.snapshot import snapshot_of, versions_matching
from sitevec.features.store.vocabulary import pairs_with, term_ids
from sitevec.features.text.tokens import is_ideograph

logger = logging.getLogger(__name__)

K1, B = 1.2, 0.75
_WEIGHTS = {"title": 2.0, "body": 1.0}  # what one use of a word adds to its tf
_TERMS_AT_ONCE = 64  # Each takes a column as long as the list of pages.
# Half a snippet. It ends at a space, unless the script has none.
_PIECE = re.compile(r".{1,100}$|.{50,100} |.{100}")


@dataclass(frozen=True)
class Hit:
    url: str
    title: str
    score: float
    snippet: str | None  # None if the text was not kept


def search(db: Database, selection: Selection, query: str, top: int) -> list[Hit]:
    """The `top` best of the pages that have any of the words. Needs a read transaction."""
    run = find_run(db, selection.run)
    recipe, chosen = newest_recipe(db, run.id, empty=True), None
    if selection != Selection(selection.run, selection.match):
        pages = narrow(snapshot_of(db, run, recipe), selection, empty=True).pages
        chosen = [page.version for page in pages]
    elif selection.match is not None:
        chosen = versions_matching(db, run.id, selection.match)
    corpus = Corpus(db, run.id, recipe, chosen)
    analyzer = (stored_recipe(db, recipe) or Recipe()).analyzer
    # Stop words and stems depend on the language, so each page is asked in its own.
    asked = {language: analyzer.terms(query, language) for language in set(corpus.languages)}
    if not any(asked.values()):
        if asked:
            what = "stop words or signs" if analyzer.digits else "stop words, numbers or signs"
            logger.warning("%r has only %s, which are not indexed", query, what)
        return []
    scores, idf = _scores(db, corpus, asked)
    # Equal scores go by URL, so all the pages that tie for the last place are read.
    last = np.sort(scores.round(9))[-top:][0]
    is_near = (scores.round(9) >= last) & (scores > 0)
    score_of = dict(zip(corpus.versions[is_near].tolist(), scores[is_near], strict=True))
    near = snapshot_of(db, run, recipe, score_of)
    best = near.with_pages(sorted(near.pages, key=lambda p: -score_of[p.version].round(9))[:top])

    hits = []
    for page, text in zip(best.pages, best.texts(), strict=True):
        snippet = text and _snippet(text, idf, partial(analyzer.terms, language=page.language))
        hits.append(Hit(page.url, page.title, float(f"{score_of[page.version]:.6g}"), snippet))
    return hits


def _scores(
    db: Database, corpus: Corpus, asked: Mapping[str | None, Collection[str]]
) -> tuple[NDArray[np.float64], dict[str, float]]:
    """Each page's score, and each word's idf. `asked` has the words for each language."""
    words, lengths = sorted(set().union(*asked.values())), corpus.lengths
    tf = _frequencies(db, corpus, words)
    df = np.count_nonzero(tf, axis=0)
    idf = np.log1p((len(tf) - df + 0.5) / (df + 0.5))
    places = {language: place for place, language in enumerate(asked)}
    is_asked = np.array([[word in own for word in words] for own in asked.values()])
    tf *= is_asked[np.fromiter(map(places.__getitem__, corpus.languages), np.intp)]
    norms = K1 * (1 - B + B * lengths / max(lengths.mean(), 1))
    scores = (tf * (K1 + 1) / (tf + norms[:, None])) @ idf
    return scores, dict(zip(words, idf.tolist(), strict=True))


def _frequencies(db: Database, corpus: Corpus, words: list[str]) -> NDArray[np.float32]:
    """Each page's tf of each word."""
    names = list(product(_WEIGHTS, words))
    found = zip(term_ids(db, names), names, strict=True)
    # Each is a term's id, the place of a word, and what one use of the term adds to its tf.
    uses = [(term, words.index(w), _WEIGHTS[g]) for term, (g, w) in found if term is not None]
    for place, word in enumerate(words):
        # Amid others, a Chinese character is stored only as half of two pairs.
        for term, group in pairs_with(db, word, _WEIGHTS) if is_ideograph(word) else ():
            uses.append((term, place, _WEIGHTS[group] / 2))
    tf = np.zeros((len(corpus.versions), len(words)), np.float32)
    for some in batched(uses, _TERMS_AT_ONCE):
        counts = corpus.counts([term for term, _, _ in some])
        for column, (_, place, weight) in enumerate(some):
            tf[:, place] += weight * counts[:, column]
    return tf


def _snippet(text: str, weights: dict[str, float], terms: Callable[[str], Iterable[str]]) -> str:
    """The first stretch of about 200 characters that has the most of the words, by their idf."""
    pieces = _PIECE.findall(" ".join(text.split()))
    pairs = ("".join(pieces[start : start + 2]) for start in range(max(len(pieces) - 1, 1)))
    ideographs = set(filter(is_ideograph, weights))

    def score(pair: str) -> float:
        found = {*terms(pair), *(each for each in ideographs if each in pair)}
        return fsum(weights.get(term, 0) for term in found)

    return max(pairs, key=score).strip()


def list_hits(db: Database, selection: Selection, words: str, top: int) -> Listing:
    if not isinstance(words, str) or not words.strip():
        raise InputError(f"give the words to search for as text, not {words!r}")
    top = checks.positive("top", top)
    with db.reading():
        hits = search(db, selection, words, top)
    return Listing({"url": str, "title": str, "score": float, "snippet": str}, map(asdict, hits))
