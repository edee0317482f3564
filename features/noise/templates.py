"""Site templates: blocks that many different pages of one host and layout repeat.

templates = find_templates(pages)           # one pass over (page, verdicts) pairs
verdicts = templates.strip(page, verdicts)  # then page by page
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from xxhash import xxh3_64_digest, xxh3_64_intdigest

from sitevec.features.base.scratch import Scratch
from sitevec.features.base.urls import host_of
from sitevec.features.noise.verdicts import Verdict
from sitevec.features.page.blocks import Array
from sitevec.features.page.boxes import first_name
from sitevec.features.page.document import Page

MIN_PAGES = 3
MIN_SHARE = 0.4
"""A template block occurs on at least this share of a layout's distinct pages, and `MIN_PAGES`."""
MIN_OWN_TEXT = 0.1
"""A page with a smaller share of text of its own is a copy, and is not counted."""
SAMPLE_PAGES = 2000
"""How many pages of a host are compared. They are chosen by hash, so order does not matter."""

_CONTAINER = ":is(div, header, nav, main, aside, footer)"
_OUTER_CONTAINERS = f"body > {_CONTAINER}, body > {_CONTAINER} > {_CONTAINER}"
_BLOCK = np.dtype([("hash", "<u8"), ("kept_size", "<u4")])

Frame = frozenset[str]


@dataclass(frozen=True)
class HostTemplates:
    frame: Frame
    """The containers that several pages have. Rarer ones do not identify a layout."""
    blocks: dict[Frame, Array]
    """The hashes of each layout's template blocks."""


@dataclass(frozen=True)
class Templates:
    hosts: dict[str, HostTemplates]

    def strip(self, page: Page, verdicts: Sequence[Verdict]) -> list[Verdict]:
        """The verdicts with template blocks no longer kept, unless that would empty the page."""
        host = self.hosts.get(host_of(page.url))
        template = host.blocks.get(_frame_of(page) & host.frame) if host else None
        if template is None:
            return list(verdicts)
        repeated = np.isin(_fingerprints(verdicts)["hash"], template)
        stripped = [
            verdict._replace(kept=False) if is_template else verdict
            for verdict, is_template in zip(verdicts, repeated, strict=True)
        ]
        return stripped if any(verdict.kept for verdict in stripped) else list(verdicts)


def find_templates(pages: Iterable[tuple[Page, Sequence[Verdict]]]) -> Templates:
    """Read the pages once, in any order. Their fingerprints are spooled to disk."""
    spool = Scratch()
    spool.execute("CREATE TABLE page (host, digest, frame, blocks, UNIQUE (host, digest))")
    for page, verdicts in pages:
        frame = " ".join(sorted(_frame_of(page)))
        blocks = _fingerprints(verdicts).tobytes()
        row = host_of(page.url), xxh3_64_digest(frame.encode() + blocks), frame, blocks
        spool.execute_many("INSERT OR IGNORE INTO page VALUES (?, ?, ?, ?)", [row])
    hosts = spool.stream("SELECT host FROM page GROUP BY host HAVING count(*) >= ?", MIN_PAGES)
    sample = "SELECT frame, blocks FROM page WHERE host = ? ORDER BY digest LIMIT ?"
    return Templates({h: _compare(spool.stream(sample, h, SAMPLE_PAGES)) for (h,) in hosts})


def _compare(rows: Iterable[tuple[str, bytes]]) -> HostTemplates:
    pages = [(frozenset(names.split()), np.frombuffer(blocks, _BLOCK)) for names, blocks in rows]
    counts = Counter(name for frame, _ in pages for name in frame)
    common = frozenset(name for name, count in counts.items() if count >= MIN_PAGES)
    layouts = defaultdict(list)
    for frame, blocks in pages:
        layouts[frame & common].append(blocks)
    return HostTemplates(common, {layout: _template(each) for layout, each in layouts.items()})


def _template(pages: list[Array]) -> Array:
    """The blocks that occur with many different texts, which those of a copied article do not."""
    candidates = _frequent(pages)
    distinct = {}
    for blocks in pages:
        own = blocks[(blocks["kept_size"] > 0) & ~np.isin(blocks["hash"], candidates)]
        if own["kept_size"].sum() > MIN_OWN_TEXT * blocks["kept_size"].sum():
            distinct[own.tobytes()] = blocks
    return _frequent(list(distinct.values()))


def _frequent(pages: list[Array]) -> Array:
    if len(pages) < MIN_PAGES:
        return np.empty(0, np.uint64)
    everywhere = np.concatenate([np.unique(blocks["hash"]) for blocks in pages])
    hashes, counts = np.unique(everywhere, return_counts=True)
    return hashes[counts >= max(MIN_PAGES, MIN_SHARE * len(pages))]


def _fingerprints(verdicts: Sequence[Verdict]) -> Array:
    """Stripped blocks count too: a block that is stripped on most pages may slip through on one."""
    texts = ((verdict.text.encode(), verdict.kept) for verdict in verdicts)
    return np.array([(xxh3_64_intdigest(text), len(text) * kept) for text, kept in texts], _BLOCK)


def _frame_of(page: Page) -> Frame:
    """The outer frame of a page: the tag and first name of its top two levels of containers."""
    found = set()
    for node in page.tree.css(_OUTER_CONTAINERS):
        found.add(f"{node.tag}.{first_name(node.attributes.get('class') or node.id)}")
    return frozenset(found)
