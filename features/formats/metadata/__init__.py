"""A page's dates, author, description, site name and canonical URL.

For each, what the page declares to machines comes before what it shows to readers.
"""

from collections.abc import Iterable
from itertools import chain

from sitevec.features.formats.metadata.authors import author_of
from sitevec.features.formats.metadata.declared import Declared
from sitevec.features.formats.metadata.publication import dates_of
from sitevec.features.formats.metadata.shown import read_shown
from sitevec.features.page.document import Page, canonical_url


def metadata_of(page: Page) -> dict[str, str | None]:
    declared = Declared(page)
    shown = read_shown(page)
    site_name = _first(
        declared.meta("og:site_name"),
        declared.site_names(),
        declared.meta("application-name dc.publisher dcterms.publisher citation_journal_title"),
    )
    description = _first(
        declared.meta("description og:description twitter:description dc.description"),
        map(", ".join, chain(declared.schema("description"), declared.video("description"))),
    )
    canonical = canonical_url(page) or _first(map(page.resolve, declared.meta("og:url")))
    published, modified = dates_of(page, declared, shown)
    return {
        "published": published,
        "modified": modified,
        "author": author_of(declared, shown, site_name),
        "description": description,
        "site_name": site_name,
        "canonical": canonical,
    }


def _first(*sources: Iterable[str | None]) -> str | None:
    return next((value for source in sources for value in source if value), None)
