"""Which pages are copies of others, worked out on disk."""

from collections.abc import Callable, Iterable, Iterator

from sitevec.features.base.batches import batched
from sitevec.features.store.database import Row
from sitevec.features.store.scratch import Scratch

_TABLES = """
CREATE TABLE page (row INTEGER PRIMARY KEY, key, version, digest, url_length);
CREATE TABLE claim (key, canonical);
CREATE TABLE same_text (row INTEGER PRIMARY KEY, canonical);
CREATE TABLE named (row INTEGER PRIMARY KEY, canonical);
CREATE TABLE first (digest INTEGER PRIMARY KEY, row);
"""
_CLAIMS = """
SELECT page.row, other.row, page.version, other.version FROM claim
JOIN page ON page.key = claim.key JOIN page other ON other.key = claim.canonical
"""
# A canonical page that names another in turn does not count.
_CHOOSE_FIRSTS = """
INSERT INTO named SELECT * FROM same_text WHERE canonical NOT IN (SELECT row FROM same_text);
INSERT OR IGNORE INTO first SELECT digest, row FROM page
ORDER BY digest, row IN (SELECT row FROM named), url_length, row;
"""
# From a page to the first with its bytes, to the page that this one names, to the first again.
_COPIES = """
SELECT page.row, coalesce(last.row, first.row) AS original FROM page
CROSS JOIN first ON first.digest = page.digest
LEFT JOIN named ON named.row = first.row
LEFT JOIN page target ON target.row = named.canonical
LEFT JOIN first last ON last.digest = target.digest
WHERE original != page.row ORDER BY page.row
"""


def find_copies(
    pages: Iterable[Row],
    claims: Iterable[Row],
    text_hashes: Callable[[set[int]], dict[int, int]],
) -> Iterator[tuple[int, int]]:
    """The row of each copy, rising, with that of its original.

    `pages` are the key, version, digest and URL's length of each row, and `claims` pair a page's
    key with that of the page it calls canonical. `text_hashes` maps versions to their main texts.
    """
    scratch = Scratch()
    scratch.execute(_TABLES)
    scratch.fill("page", ((row, *page) for row, page in enumerate(pages)))
    if scratch.fill("claim", claims):
        scratch.execute("CREATE INDEX page_by_key ON page (key)")
        for pairs in batched(scratch.stream(_CLAIMS), 250):
            texts = text_hashes({version for pair in pairs for version in pair[2:]})
            scratch.fill("same_text", (p[:2] for p in pairs if texts[p[2]] == texts[p[3]]))
    scratch.execute(_CHOOSE_FIRSTS)
    return scratch.stream(_COPIES)
