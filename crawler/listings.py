"""Sitemaps and feeds."""

from dataclasses import dataclass

from parsel import Selector

from sitevec.features.urls import absolute


@dataclass(frozen=True)
class Entry:
    url: str
    modified: float | None = None


@dataclass(frozen=True)
class Listing:
    pages: list[Entry]
    listings: list[Entry]


def read_listing(body: bytes, url: str) -> Listing | None:
    if b"<urlset" not in body and b"<sitemapindex" not in body:
        return None
    document = Selector(body=body, type="xml")
    document.remove_namespaces()

    def entries(path: str) -> list[Entry]:
        urls = (absolute(text, url) for text in document.xpath(path).getall())
        return [Entry(found) for found in urls if found]

    return Listing(entries("//url/loc/text()"), entries("//sitemap/loc/text()"))
