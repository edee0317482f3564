"""What the analyses find, as records."""

from dataclasses import asdict

from sitevec.features.analysis.similar import find_similar
from sitevec.features.base import checks
from sitevec.features.listings import Listing
from sitevec.features.selection.duplicates import find_duplicates
from sitevec.features.sites.finding import Site, find_sites, site_of
from sitevec.features.store.snapshot import Snapshot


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
