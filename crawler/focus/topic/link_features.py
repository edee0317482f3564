"""The features of a URL and of all links to it, in one record of fixed size per URL."""

from collections.abc import Iterable, Sequence
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from sitevec.crawler.focus.topic.contexts import score_contexts
from sitevec.crawler.focus.topic.document import LINK_WORDS, OUTLINK, FetchedDocument, describe_url
from sitevec.crawler.focus.topic.embeddings import EmbeddingKeys
from sitevec.crawler.focus.topic.lexicon import BLANK, Codes, Floats, Lexicon, hash_code
from sitevec.crawler.focus.topic.statistics import TopicStatistics, TrainingPage

Records = NDArray[np.void]
Rows = NDArray[np.intp]

_KEPT_PARENTS = 6
_TUNNEL_DECAY = 0.6
_MENU_VOTE = 0.3  # A menu links from every page, whatever the page is about.

# Over the pages that link to a URL, each weighted by its vote. "soft" is their soft relevance.
_SUMS = (
    *("votes", "relevant", "soft", "in_list", "siblings", "position"),
    *("context", "adjacent", "rocchio", "topic_words", "avoided"),
)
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
        *((name, "<f4") for name in _SUMS),
    ]
)


class LinkFeatures:
    """The records of some URLs, by URL key.

    Each worker stores a record of its own for a URL. `packed` are ours, and `others` the rest.
    """

    def __init__(
        self, packed: Iterable[tuple[int, bytes]] = (), others: Sequence[tuple[int, bytes]] = ()
    ) -> None:
        found = dict(packed)
        own = len(found)
        for key, record in others:
            found.setdefault(key, record)
        self._rows = {key: row for row, key in enumerate(found)}
        self.records: Records = np.frombuffer(bytearray().join(found.values()), LINK_RECORD)
        self._others_sums: dict[str, NDArray[np.number]] = {}
        if others:
            theirs = np.frombuffer(b"".join(record for _, record in others), LINK_RECORD)
            self._combine(own, self.rows(key for key, _ in others), theirs)

    def _combine(self, own: int, rows: Rows, theirs: Records) -> None:
        """Only the first `own` records are ours. The rest are copies of some of `theirs`."""
        records = self.records
        for name in _SUMS:
            self._others_sums[name] = np.bincount(rows, theirs[name], len(records))
            records[name][own:] = 0
            records[name] += self._others_sums[name]
        for name in ("relevance", "inherited"):
            np.fmax.at(records[name], rows, theirs[name])
        self._keep_best(rows, theirs, theirs["quality"])
        # Each worker counts parents on from the highest count, so that record has the latest.
        latest = _best_of_each(rows, theirs["parents"].astype(float))
        latest = latest[theirs["parents"][latest] > records["parents"][rows[latest]]]
        for name in ("parents", "pages", "groups"):
            records[name][rows[latest]] = theirs[name][latest]

    def __contains__(self, key: int) -> bool:
        return key in self._rows

    def rows(self, keys: Iterable[int]) -> Rows:
        return np.array([self._rows[key] for key in keys], np.intp)

    def add_urls(
        self, links: Iterable[tuple[str, int]], lexicon: Lexicon, language: str | None
    ) -> None:
        """Create a record for each URL that has none."""
        if urls := {key: url for url, key in links if key not in self._rows}:
            new = np.zeros(len(urls), LINK_RECORD)
            described = (describe_url(url, lexicon, language) for url in urls.values())
            new["relevance"], new["quality"] = np.nan, -np.inf
            new["url"], new["url_keys"], new["location"] = zip(*described, strict=True)
            self._rows |= {key: row for row, key in enumerate(urls, len(self._rows))}
            self.records = np.frombuffer(
                bytearray(self.records.tobytes() + new.tobytes()), new.dtype
            )

    def pack(self, keys: Iterable[int]) -> list[tuple[int, bytes]]:
        """Our records, whose sums leave out those of the other workers."""
        own = np.frombuffer(bytearray(self.records.tobytes()), LINK_RECORD)
        for name, sums in self._others_sums.items():
            own[name][: len(sums)] -= sums
        packed, size = own.tobytes(), LINK_RECORD.itemsize
        starts = ((key, self._rows[key] * size) for key in keys)
        return [(key, packed[start : start + size]) for key, start in starts]

    def unfetched(self) -> tuple[list[int], Records]:
        wanted = np.isnan(self.records["relevance"])
        return list(compress(self._rows, wanted.tolist())), self.records.compress(wanted)

    def add_links(
        self,
        parents: Sequence[FetchedDocument],
        judged: Sequence[TrainingPage],
        stats: TopicStatistics,
    ) -> None:
        """Update the records of the unfetched URLs that pages link to."""
        outlinks, pages, rows = self._unfetched_links(parents)
        streams = [parent.evidence.stream for parent in parents]
        scores = score_contexts(streams, pages, outlinks, stats)
        # Of a page's links to one URL, only the best counts.
        chosen = _best_of_each(rows * len(parents) + pages, scores["quality"])
        outlinks, pages, rows = outlinks.take(chosen), pages[chosen], rows[chosen]
        sums = {name: values[chosen] for name, values in scores.items()}
        self._keep_best(rows, outlinks, sums.pop("quality"))

        relevance = np.array([each.relevance for each in judged])
        groups, group_of, sizes = np.unique(
            pages << 32 | outlinks["group"], return_inverse=True, return_counts=True
        )
        sums |= {
            "votes": np.ones(len(rows)),
            "relevant": relevance[pages],
            "soft": np.array([each.soft_relevance for each in judged])[pages],
            "in_list": outlinks["in_list"],
            "siblings": np.log(sizes[group_of]),
            "position": outlinks["start"] / np.array([len(each) + 1 for each in streams])[pages],
        }
        vote = np.where(outlinks["in_menu"], _MENU_VOTE, 1.0)
        for name, values in sums.items():
            self.records[name] += np.bincount(rows, vote * values, len(self.records))

        keys = [parent.key for parent in parents]
        numbered = (divmod(group, 2**32) for group in groups.tolist())
        group_codes = np.array([hash_code("group", (keys[page], n)) for page, n in numbered])
        page_codes = np.array([hash_code("page", key) for key in keys])
        self._keep_parents(rows, page_codes[pages], group_codes[group_of])
        inherited = self.records["inherited"]
        passed_on = np.maximum(relevance, _TUNNEL_DECAY * inherited[self.rows(keys)])
        np.maximum.at(inherited, rows, passed_on.astype(np.float32)[pages])

    def _unfetched_links(self, parents: Sequence[FetchedDocument]) -> tuple[Records, Rows, Rows]:
        """The outlinks, the place of each one's page in `parents`, and the row of its URL."""
        # Out-of-scope links get the page's own row, and are dropped with the fetched URLs.
        rows = self.rows(
            page.links.get(url, page.key) for page in parents for url in page.evidence.targets
        )
        outlinks = np.frombuffer(
            b"".join(page.evidence.outlinks.tobytes() for page in parents), OUTLINK
        )
        pages = np.arange(len(parents)).repeat([len(page.evidence.targets) for page in parents])
        wanted = np.isnan(self.records["relevance"][rows])
        return outlinks.compress(wanted), pages[wanted], rows[wanted]

    def _keep_best(self, rows: Rows, outlinks: Records, quality: Floats) -> None:
        """Keep the words and looks of each URL's best link, unless an earlier one was better."""
        best = _best_of_each(rows, quality)
        best = best[quality[best] > self.records["quality"][rows[best]]]
        self.records["quality"][rows[best]] = quality[best]
        for name in ("anchor", "anchor_keys", "appearance"):
            self.records[name][rows[best]] = outlinks[name][best]

    def _keep_parents(self, rows: Rows, pages: Codes, groups: Codes) -> None:
        """A URL's parents take its slots in turn. `rows` are sorted."""
        parents, places = self.records["parents"], np.arange(len(rows))
        turns = parents[rows] + places - rows.searchsorted(rows)
        parents += np.bincount(rows, minlength=len(parents)).astype(np.uint32)
        latest = turns + _KEPT_PARENTS >= parents[rows]
        slots = rows[latest], turns[latest] % _KEPT_PARENTS
        self.records["pages"][slots], self.records["groups"][slots] = pages[latest], groups[latest]


def link_codes(record: Records) -> Codes:
    """The attributes of a URL and its links, which are rewarded if its page is relevant."""
    kinds = ("url", "location", "anchor", "appearance", "pages", "groups")
    codes = {code for kind in kinds for code in record[kind].tolist()}
    return np.array(sorted(codes - {BLANK}), np.uint32)


def link_keys(records: Records) -> EmbeddingKeys:
    return np.hstack([records["anchor_keys"], records["url_keys"]])


def _best_of_each(owners: Rows, quality: Floats) -> Rows:
    """The place of each owner's highest quality, the first of equals, in the order of owners."""
    order = np.lexsort((-quality, owners))
    return order[np.diff(owners[order], prepend=-1) > 0]
