"""Similar pages, duplicates and sites, as records."""

from bisect import bisect
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from itertools import accumulate, pairwise

import numpy as np
from numpy.typing import NDArray

from sitevec.features.base import checks
from sitevec.features.groups import DEFAULT_GROUPS
from sitevec.features.listings import Listing
from sitevec.features.matrix.assembly import Assembly, assemble_units
from sitevec.features.matrix.options import Options
from sitevec.features.matrix.units import By, choose_units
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


def find_similar(
    snapshot: Snapshot, urls: Sequence[str], top: int, by: By | None = None
) -> list[Match]:
    """The `top` other rows, by the cosine of their balanced weights to the mean of the URLs."""
    units = choose_units(snapshot, by, None)
    pages = sorted({units.snapshot.row_of(url) for url in urls})
    has_words = units.snapshot.counts(_WORDS, pages).nnz
    options = Options(_WORDS if has_words else DEFAULT_GROUPS, Weighting.BALANCED, by=by)
    assembly = assemble_units(units, options)
    X, ends = assembly.X, list(accumulate(unit.size for unit in units.units))
    asked = sorted({bisect(ends, page) for page in pages}) if by else pages
    lengths = np.sqrt([np.square(X.data[a:b]).sum() for a, b in pairwise(X.indptr)])
    query = X[asked].T @ (1 / np.maximum(lengths[asked], np.finfo(float).tiny))
    products = X @ query
    products[asked] = 0
    others = np.flatnonzero(products)
    # Rounded, so that rows which tie come in URL order whatever the order of their terms.
    scores = (products[others] / lengths[others] / np.linalg.norm(query)).round(6)
    places = np.argsort(-scores, kind="stable")[:top]
    best = dict(zip(others[places].tolist(), scores[places].tolist(), strict=True))
    about = {n: (row["url"], row["title"]) for n, row in enumerate(units.rows()) if n in best}
    return [Match(*about[row], score, _shared(assembly, row, query)) for row, score in best.items()]


def _shared(assembly: Assembly, row: int, query: NDArray[np.float64]) -> list[str]:
    own = assembly.X[row]
    products = own.data * query[own.indices]
    strongest = np.argsort(-products, kind="stable")[:_SHARED]
    columns = own.indices[strongest[products[strongest] > 0]]
    terms = assembly.columns.terms[columns].tolist()
    names = name_terms(assembly.snapshot.db, terms)
    return [":".join(names[term]) for term in terms]


def list_duplicates(snapshot: Snapshot) -> Listing:
    columns = {"url": str, "copies": [{"url": str, "score": float, "exact": bool}]}
    return Listing(columns, list(map(asdict, find_duplicates(snapshot))))


def list_similar(snapshot: Snapshot, urls: Sequence[str], top: int, by: str | None) -> Listing:
    columns = {"url": str, "title": str, "score": float, "shared": [str]}
    matches = find_similar(snapshot, urls, top, Options.parse(by=by).by)
    return Listing(columns, list(map(asdict, matches)))


def list_sites(snapshot: Snapshot, groups: str | None) -> Listing:
    pages, records = snapshot.pages, []
    for number, site in enumerate(_sites(snapshot, groups), start=1):
        home, urls = pages[site.home], sorted(pages[each.row].url for each in site.members)
        about = {"site": number, "size": len(urls), "url": home.url, "title": home.title}
        about |= {"shared": list(site.features), "pages": urls}
        records.append(about | {"name": site.name, "why": list(site.why)})
    columns = {"site": int, "size": int, "url": str, "title": str, "shared": [str], "pages": [str]}
    return Listing(columns | {"name": str, "why": [str]}, records)


def list_boundary(snapshot: Snapshot, url: str, groups: str | None) -> Listing:
    row = snapshot.row_of(url)
    records = (
        {"url": snapshot.pages[each.row].url, "score": each.score, "shared": list(each.shared)}
        for each in site_of(_sites(snapshot, groups), row).members
    )
    return Listing({"url": str, "score": float, "shared": [str]}, records)


def _sites(snapshot: Snapshot, groups: str | None) -> list[Site]:
    return find_sites(snapshot, None if groups is None else checks.names("groups", groups))
