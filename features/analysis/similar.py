"""The pages nearest to one page, with the terms that make them so."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from sitevec.features.groups import DEFAULT_GROUPS
from sitevec.features.matrix.assembly import Assembly, assemble
from sitevec.features.matrix.options import Options
from sitevec.features.matrix.weighting import Weighting
from sitevec.features.store.snapshot import Snapshot
from sitevec.features.store.vocabulary import name_terms

# The other groups tell which site a page is on, rather than what it is about.
_WORDS = ("title", "body")
_SHARED = 8


@dataclass(frozen=True)
class Match:
    url: str
    title: str
    score: float
    shared: list[str]  # `group:term`, by falling share of the score


def find_similar(snapshot: Snapshot, url: str, top: int) -> list[Match]:
    """The `top` other pages by the cosine of their balanced weights, if they share anything."""
    row = snapshot.row_of(url)
    groups = _WORDS if snapshot.counts(_WORDS, [row]).nnz else DEFAULT_GROUPS
    assembly = assemble(snapshot, Options(groups, Weighting.BALANCED))
    X = assembly.X
    products = X @ X[row].toarray().ravel()
    products[row] = 0
    others = np.flatnonzero(products)
    squares = np.array([np.square(X.data[a:b]).sum() for a, b in pairwise(X.indptr)])
    # Rounded, so that pages which tie come in URL order whatever the order of their terms.
    scores = (products[others] / np.sqrt(squares[others] * squares[row])).round(6)
    best = np.argsort(-scores, kind="stable")[:top]
    matches = []
    for other, score in zip(others[best].tolist(), scores[best].tolist(), strict=True):
        page = snapshot.pages[other]
        matches.append(Match(page.url, page.title, score, _shared(assembly, row, other)))
    return matches


def _shared(assembly: Assembly, row: int, other: int) -> list[str]:
    products = assembly.X[row].multiply(assembly.X[other])
    columns = products.indices[np.argsort(-products.data, kind="stable")[:_SHARED]]
    terms = assembly.columns.terms[columns].tolist()
    names = name_terms(assembly.snapshot.db, terms)
    return [":".join(names[term]) for term in terms]
