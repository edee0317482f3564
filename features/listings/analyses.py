"""Similar pages, duplicates and sites, as records."""

from dataclasses import asdict, dataclass
from itertools import pairwise

import numpy as np

from sitevec.features.base import checks
from sitevec.features.groups import DEFAULT_GROUPS
from sitevec.features.listings import Listing
from sitevec.features.matrix.assembly import Assembly, assemble
from sitevec.features.matrix.options import Options
from sitevec.features.matrix.weighting import Weighting
from sitevec.features.selection.duplicates import find_duplicates
from sitevec.features.sites.finding import Site, find_sites, site_of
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


def list_duplicates(snapshot: Snapshot) -> Listing:
    columns = {"url": str, "copies": [{"url": str, "score": float, "exact": bool}]}
    return Listing(columns, list(map(asdict, find_duplicates(snapshot))))


def list_similar(snapshot: Snapshot, url: str, top: int) -> Listing:
    columns = {"url": str, "title": str, "score": float, "shared": [str]}
    return Listing(columns, list(map(asdict, find_similar(snapshot, url, top))))


def list_sites(snapshot: Snapshot, groups: str | None) -> Listing:
    pages, records = snapshot.pages, []
    for number, site in enumerate(_sites(snapshot, groups), start=1):
        home, urls = pages[site.home], sorted(pages[each.row].url for each in site.members)
        about = {"site": number, "size": len(urls), "url": home.url, "title": home.title}
        records.append(about | {"shared": list(site.features), "pages": urls, "name": site.name})
    columns = {"site": int, "size": int, "url": str, "title": str, "shared": [str], "pages": [str]}
    return Listing(columns | {"name": str}, records)


def list_boundary(snapshot: Snapshot, url: str, groups: str | None) -> Listing:
    row = snapshot.row_of(url)
    records = (
        {"url": snapshot.pages[each.row].url, "score": each.score, "shared": list(each.shared)}
        for each in site_of(_sites(snapshot, groups), row).members
    )
    return Listing({"url": str, "score": float, "shared": [str]}, records)


def _sites(snapshot: Snapshot, groups: str | None) -> list[Site]:
    return find_sites(snapshot, None if groups is None else checks.names("groups", groups))
