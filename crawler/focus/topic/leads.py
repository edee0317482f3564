"""A lead is all the evidence about one URL, in a record of fixed size however many pages link."""

from collections.abc import Iterable, Mapping
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from sitevec.crawler.focus.topic.lexicon import AVOIDED, BLANK, Codes, Floats, cue, is_topical
from sitevec.crawler.focus.topic.meanings import Senses
from sitevec.crawler.focus.topic.memory import Lesson, Memory
from sitevec.crawler.focus.topic.reading import LINK_WORDS, Reading

Records = NDArray[np.void]
Rows = NDArray[np.intp]

_SOURCES = 6
_CONTEXT_WORDS, _ADJACENT_WORDS = 12, 3
_TUNNEL_DECAY = 0.6
_MENU_VOTE = 0.3  # A menu links from every page, whatever the page is about.

LEAD = np.dtype(
    [
        ("relevance", "<f4"),  # NaN until the page is fetched
        ("url", "<u4", LINK_WORDS),
        ("url_senses", "<u4", LINK_WORDS),
        ("place", "<u4", 4),  # cues: host, folder, first word, ending
        # Of the most telling link:
        ("merit", "<f4"),
        ("anchor", "<u4", LINK_WORDS),
        ("senses", "<u4", LINK_WORDS),
        ("looks", "<u4", 3),
        # Cues for the latest pages that link here, and for their paragraphs or lists:
        ("pages", "<u4", _SOURCES),
        ("groups", "<u4", _SOURCES),
        ("parents", "<u4"),
        ("trail", "<f4"),  # the best relevance on the way here, fading with each step
        # Sums over the pages that link here:
        ("votes", "<f4"),
        ("relevant", "<f4"),
        ("close", "<f4"),
        ("listed", "<f4"),
        ("crowd", "<f4"),
        ("position", "<f4"),
        ("context", "<f4"),
        ("adjacent", "<f4"),
        ("salience", "<f4"),
        ("topic_words", "<f4"),
        ("unwanted", "<f4"),
    ]
)


class Leads:
    """The leads that are at hand, by URL key."""

    def __init__(self, packed: Iterable[tuple[int, bytes]] = ()) -> None:
        found = dict(packed)
        self._rows = {key: row for row, key in enumerate(found)}
        self.records: Records = np.frombuffer(bytearray().join(found.values()), LEAD)

    def __contains__(self, key: int) -> bool:
        return key in self._rows

    def rows(self, keys: Iterable[int]) -> Rows:
        return np.array([self._rows[key] for key in keys], np.intp)

    def open(self, described: Mapping[int, tuple[list[int], ...]]) -> None:
        """Start leads for new URLs, from what `describe_url` says of each."""
        if described:
            new = np.zeros(len(described), LEAD)
            new["relevance"], new["merit"] = np.nan, -np.inf
            new["url"], new["url_senses"], new["place"] = zip(*described.values(), strict=True)
            self._rows |= {key: row for row, key in enumerate(described, len(self._rows))}
            self.records = np.concatenate([self.records, new])

    def pack(self, keys: Iterable[int]) -> list[tuple[int, bytes]]:
        packed, size = self.records.tobytes(), LEAD.itemsize
        starts = ((key, self._rows[key] * size) for key in keys)
        return [(key, packed[start : start + size]) for key, start in starts]

    def unfetched(self) -> tuple[list[int], Records]:
        wanted = np.isnan(self.records["relevance"])
        return list(compress(self._rows, wanted.tolist())), self.records[wanted]

    def cues(self, key: int) -> Codes:
        """Everything about the links to a URL that can take the credit for its page."""
        lead = self.records[self._rows[key]]
        kinds = ("url", "place", "anchor", "looks", "pages", "groups")
        cues: Codes = np.unique(np.concatenate([lead[kind] for kind in kinds]))
        return np.compress(cues != BLANK, cues)

    def add_links(
        self, key: int, page: Reading, links: Mapping[str, int], lesson: Lesson, memory: Memory
    ) -> None:
        """Add the evidence of one page to the leads that it links to."""
        # A link that is out of scope stands for the page itself, which is fetched.
        targets = self.rows(links.get(url, key) for url in page.targets)
        wanted = np.isnan(self.records["relevance"][targets])
        mentions, targets = page.mentions[wanted], targets[wanted]
        scores = _score_surroundings(page, mentions, memory)
        # A page has one say about a URL, through the best of its links to it.
        by_merit = np.argsort(-scores["merit"], kind="stable")
        rows, firsts = np.unique(targets[by_merit], return_index=True)
        chosen = by_merit[firsts]
        mentions, merit = mentions[chosen], scores.pop("merit")[chosen]
        groups, group_of, sizes = np.unique(
            mentions["group"], return_inverse=True, return_counts=True
        )
        sums = {name: values[chosen] for name, values in scores.items()} | {
            "votes": 1.0,
            "relevant": lesson.relevance,
            "close": lesson.closeness,
            "listed": mentions["in_list"],
            "crowd": np.log(sizes[group_of]),
            "position": mentions["start"] / (len(page.stream) + 1),
        }
        leads = self.records[rows]
        vote = np.where(mentions["in_menu"], _MENU_VOTE, 1.0)
        for name, values in sums.items():
            leads[name] += vote * values
        better = merit > leads["merit"]
        leads["merit"][better] = merit[better]
        for name in ("anchor", "senses", "looks"):
            leads[name][better] = mentions[name][better]
        slots = np.arange(len(leads)), leads["parents"] % _SOURCES
        leads["pages"][slots] = cue("page", key)
        leads["groups"][slots] = np.array([cue("group", (key, n)) for n in groups.tolist()])[
            group_of
        ]
        leads["parents"] += 1
        trail = max(lesson.relevance, _TUNNEL_DECAY * self.records["trail"][self._rows[key]])
        leads["trail"] = np.maximum(leads["trail"], trail)
        self.records[rows] = leads


def link_senses(leads: Records) -> Senses:
    return np.hstack([leads["senses"], leads["url_senses"]])


def _score_surroundings(page: Reading, mentions: Records, memory: Memory) -> dict[str, Floats]:
    """Weigh the words in and around each link, by differences of running sums."""
    words, where = np.unique(page.stream, return_inverse=True)
    weights = [memory.log_ratio(words), memory.salience(words), is_topical(words), words == AVOIDED]
    running = np.zeros((len(weights), len(page.stream) + 1))
    np.cumsum(np.array(weights)[:, where], axis=1, out=running[:, 1:])
    start, end = mentions["start"], mentions["end"]
    inside = running[:, end] - running[:, start]

    def around(reach: int) -> Floats:
        first, last = np.maximum(start - reach, 0), np.minimum(end + reach, len(page.stream))
        return running[:, last] - running[:, first] - inside

    ratio, salience, topical, unwanted = around(_CONTEXT_WORDS)
    telling = (end > start) & ~mentions["in_menu"]
    return {
        "merit": inside[2] + inside[1] / (end - start + 1) + salience / 50 + telling / 20,
        "context": ratio / (2 * _CONTEXT_WORDS),
        "adjacent": around(_ADJACENT_WORDS)[0] / (2 * _ADJACENT_WORDS),
        "salience": np.sqrt(salience.clip(min=0)),
        "topic_words": topical.clip(max=2),
        "unwanted": unwanted.clip(max=2),
    }
