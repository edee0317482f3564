"""The features of a URL and of all links to it, in one record of fixed size per URL."""

from collections.abc import Iterable, Mapping
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from sitevec.crawler.focus.topic.document import LINK_WORDS, Document, FetchedDocument, describe_url
from sitevec.crawler.focus.topic.embeddings import EmbeddingKeys
from sitevec.crawler.focus.topic.lexicon import (
    AVOIDED,
    BLANK,
    Codes,
    Floats,
    Lexicon,
    as_index,
    hash_code,
    is_topical,
)
from sitevec.crawler.focus.topic.statistics import Example, TopicStatistics

Records = NDArray[np.void]

_KEPT_PARENTS = 6
_CONTEXT_WORDS, _ADJACENT_WORDS = 12, 3
_TUNNEL_DECAY = 0.6
_MENU_VOTE = 0.3  # A menu links from every page, whatever the page is about.

LINK_RECORD = np.dtype(
    [
        ("relevance", "<f4"),  # NaN until the page is fetched
        ("url", "<u4", LINK_WORDS),
        ("url_keys", "<u4", LINK_WORDS),
        ("location", "<u4", 4),  # hashed host, folder, first word, ending
        # From the most informative link, which is the one of the highest quality:
        ("quality", "<f4"),
        ("anchor", "<u4", LINK_WORDS),
        ("anchor_keys", "<u4", LINK_WORDS),
        ("appearance", "<u4", 3),
        # Hashes of the latest pages that link here, and of their paragraphs or lists:
        ("pages", "<u4", _KEPT_PARENTS),
        ("groups", "<u4", _KEPT_PARENTS),
        ("parents", "<u4"),
        ("inherited", "<f4"),  # the best relevance on a path here, decayed at each step
        # Sums over the pages that link here, each weighted by its vote:
        ("votes", "<f4"),
        ("relevant", "<f4"),
        ("soft", "<f4"),  # soft relevance
        ("in_list", "<f4"),
        ("siblings", "<f4"),
        ("position", "<f4"),
        ("context", "<f4"),
        ("adjacent", "<f4"),
        ("rocchio", "<f4"),
        ("topic_words", "<f4"),
        ("avoided", "<f4"),
    ]
)


class LinkFeatures:
    """The records of some URLs, by URL key."""

    def __init__(self, packed: Iterable[tuple[int, bytes]] = ()) -> None:
        found = dict(packed)
        self._rows = {key: row for row, key in enumerate(found)}
        self.records: Records = np.frombuffer(bytearray().join(found.values()), LINK_RECORD)

    def rows(self, keys: Iterable[int]) -> NDArray[np.intp]:
        return np.array([self._rows[key] for key in keys], np.intp)

    def add_urls(self, links: Mapping[str, int], lexicon: Lexicon, language: str | None) -> None:
        """Create a record for each URL that has none."""
        if urls := {key: url for url, key in links.items() if key not in self._rows}:
            new = np.zeros(len(urls), LINK_RECORD)
            described = (describe_url(url, lexicon, language) for url in urls.values())
            new["relevance"], new["quality"] = np.nan, -np.inf
            new["url"], new["url_keys"], new["location"] = zip(*described, strict=True)
            self._rows |= {key: row for row, key in enumerate(urls, len(self._rows))}
            self.records = np.frombuffer(
                bytearray(self.records.tobytes() + new.tobytes()), new.dtype
            )

    def pack(self, keys: Iterable[int]) -> list[tuple[int, bytes]]:
        packed, size = self.records.tobytes(), LINK_RECORD.itemsize
        starts = ((key, self._rows[key] * size) for key in keys)
        return [(key, packed[start : start + size]) for key, start in starts]

    def unfetched(self) -> tuple[list[int], Records]:
        wanted = np.isnan(self.records["relevance"])
        return list(compress(self._rows, wanted.tolist())), self.records[wanted]

    def add_links(self, parent: FetchedDocument, example: Example, stats: TopicStatistics) -> None:
        """Update the records of the unfetched URLs that one page links to."""
        key, page = parent.key, parent.evidence
        # Out-of-scope links get the page's own row, and are dropped with the fetched URLs.
        targets = self.rows(parent.links.get(url, key) for url in page.targets)
        wanted = np.isnan(self.records["relevance"][targets])
        outlinks, targets = page.outlinks[wanted], targets[wanted]
        scores = _score_contexts(page, outlinks, stats)
        # Of a page's links to one URL, only the best counts.
        by_quality = np.argsort(-scores["quality"], kind="stable")
        rows, firsts = np.unique(targets[by_quality], return_index=True)
        chosen = by_quality[firsts]
        outlinks, quality = outlinks[chosen], scores.pop("quality")[chosen]
        groups, group_of, sizes = np.unique(
            outlinks["group"], return_inverse=True, return_counts=True
        )
        sums = {name: values[chosen] for name, values in scores.items()} | {
            "votes": 1.0,
            "relevant": example.relevance,
            "soft": example.soft_relevance,
            "in_list": outlinks["in_list"],
            "siblings": np.log(sizes[group_of]),
            "position": outlinks["start"] / (len(page.stream) + 1),
        }
        records = self.records[rows]
        vote = np.where(outlinks["in_menu"], _MENU_VOTE, 1.0)
        for name, values in sums.items():
            records[name] += vote * values
        better = quality > records["quality"]
        records["quality"][better] = quality[better]
        for name in ("anchor", "anchor_keys", "appearance"):
            records[name][better] = outlinks[name][better]
        slots = np.arange(len(records)), records["parents"] % _KEPT_PARENTS
        records["pages"][slots] = hash_code("page", key)
        group_codes = np.array([hash_code("group", (key, n)) for n in groups.tolist()])
        records["groups"][slots] = group_codes[group_of]
        records["parents"] += 1
        decayed = _TUNNEL_DECAY * self.records["inherited"][self._rows[key]]
        records["inherited"] = np.maximum(records["inherited"], max(example.relevance, decayed))
        self.records[rows] = records


def link_codes(record: Records) -> Codes:
    """The attributes of a URL and its links, which are rewarded if its page is relevant."""
    kinds = ("url", "location", "anchor", "appearance", "pages", "groups")
    codes = {code for kind in kinds for code in record[kind].tolist()}
    return np.array(sorted(codes - {BLANK}), np.uint32)


def link_keys(records: Records) -> EmbeddingKeys:
    return np.hstack([records["anchor_keys"], records["url_keys"]])


def _score_contexts(page: Document, outlinks: Records, stats: TopicStatistics) -> dict[str, Floats]:
    """Weigh the words in and around each link, by differences of running sums."""
    words, where = np.unique(as_index(page.stream), return_inverse=True)
    weights = [stats.log_ratio(words), stats.rocchio(words), is_topical(words), words == AVOIDED]
    running = np.zeros((len(weights), len(page.stream) + 1))
    np.cumsum(np.array(weights).take(where, axis=1), axis=1, out=running[:, 1:])
    start, end = outlinks["start"], outlinks["end"]
    inside = running[:, end] - running[:, start]

    def around(reach: int) -> Floats:
        first, last = np.maximum(start - reach, 0), np.minimum(end + reach, len(page.stream))
        return running[:, last] - running[:, first] - inside

    ratio, rocchio, topical, avoided = around(_CONTEXT_WORDS)
    informative = (end > start) & ~outlinks["in_menu"]
    return {
        "quality": inside[2] + inside[1] / (end - start + 1) + rocchio / 50 + informative / 20,
        "context": ratio / (2 * _CONTEXT_WORDS),
        "adjacent": around(_ADJACENT_WORDS)[0] / (2 * _ADJACENT_WORDS),
        "rocchio": np.sqrt(np.maximum(rocchio, 0)),
        "topic_words": np.minimum(topical, 2),
        "avoided": np.minimum(avoided, 2),
    }
