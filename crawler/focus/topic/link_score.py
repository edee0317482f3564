"""The signals that predict whether a URL leads to a relevant page. See `weights.json`."""

import numpy as np
from numpy.typing import NDArray

from sitevec.crawler.focus.topic.document import LINK_WORDS
from sitevec.crawler.focus.topic.embeddings import DIMENSIONS, embed
from sitevec.crawler.focus.topic.lexicon import (
    AVOIDED,
    BLANK,
    Codes,
    Floats,
    Lexicon,
    is_topical,
)
from sitevec.crawler.focus.topic.link_features import Records, link_keys
from sitevec.crawler.focus.topic.statistics import TopicStatistics

_MAX_ROCCHIO = 0.1  # In pages of prose, hardly any word weighs more.


def link_signals(records: Records, stats: TopicStatistics, lexicon: Lexicon) -> dict[str, Floats]:
    anchor, url = _columns(records["anchor"]), _columns(records["url"])
    words = np.concatenate([np.where(anchor[0] == BLANK, url, anchor), url])
    return {
        "bias": np.ones(len(records)),
        **_parents(records, stats),
        **_words(records, words, stats),
        **_embeddings(records, stats, lexicon),
        **_rewards(records, stats),
    }


def avoid_penalty(records: Records) -> Floats:
    """The log odds to subtract for `avoid` words in a link and around it."""
    named = (_columns(records["anchor"]) == AVOIDED) | (_columns(records["url"]) == AVOIDED)
    cost: Floats = 6 * named.any(axis=0) + records["avoided"] / _votes(records)
    return cost


def _parents(records: Records, stats: TopicStatistics) -> dict[str, Floats]:
    """The linking pages and link contexts. Off-topic inlinks mark a page that is just popular."""
    votes, relevant = _votes(records), records["relevant"]
    irrelevant = np.maximum(records["votes"] - relevant, 0)
    return {
        "votes": np.log(votes),
        "soft relevant votes": np.log(np.where(records["parents"], records["soft"], 0.5) + 0.01),
        "relevant share of votes": (relevant + 0.5) / (votes + 1),
        "off-topic inlinks": irrelevant / (stats.totals.off + 3),
        "inherited relevance": records["inherited"],
        "in a list": records["in_list"] / votes,
        "siblings": records["siblings"] / votes,
        "position": records["position"] / votes,
        "context": records["context"] / votes,
        "adjacent words": records["adjacent"] / votes,
        "Rocchio of context": records["rocchio"] / votes,
        "topic in context": records["topic_words"] / votes,
        "topic in all contexts": np.log1p(records["topic_words"]),
    }


def _words(records: Records, words: Codes, stats: TopicStatistics) -> dict[str, Floats]:
    """How the words of the link and the URL are used in the pages seen so far."""
    sums, filled, votes = stats.words(words), _Filled(words), _votes(records)
    ratio, pages = sums.log_ratio(), sums.df_on + sums.df_off
    # A topic word counts for less when pages off topic use it too.
    topical = is_topical(words) * (1 - sums.df_off / (stats.totals.off + 2))
    has_anchor = records["anchor"][:, 0] != BLANK
    in_anchor, in_url = topical[:LINK_WORDS].sum(axis=0), topical[LINK_WORDS:].sum(axis=0)
    # A word that fills a short page, as "Post" does a list of posts, would outweigh the topic's.
    rocchio = filled.max(sums.rocchio()).clip(0, _MAX_ROCCHIO)
    return {
        "topic in anchor": np.sqrt(in_anchor) * has_anchor,
        "topic in anchor or URL": np.sqrt(np.maximum(in_anchor, in_url)),
        "words on topic": filled.mean(ratio),
        "worst word": -filled.max(-ratio),
        "highest Rocchio weight": np.sqrt(rocchio),
        "highest IDF": filled.max(sums.idf()),
        "term frequency on topic": filled.mean(np.log((sums.tf_on + 1) / (sums.df_on + 1))),
        "relevance of pages with words": filled.mean(sums.relevance(stats.mean_reward())),
        "link probability": np.log(votes / np.maximum(-filled.max(-pages), votes)),
        "reward of best word": filled.max(stats.reward(words, 1)),
    }


def _embeddings(records: Records, stats: TopicStatistics, lexicon: Lexicon) -> dict[str, Floats]:
    """Cosines of the embedding of the link's and URL's words, which no page need have used yet."""
    vectors = embed(keys := _columns(link_keys(records)))
    # The topic's embedding loads the table, which is not needed when no link has a known word.
    topic = lexicon.topic_embedding if keys.any() else np.zeros(DIMENSIONS, np.float32)
    of_topic, of_links, of_pages = np.array([topic, *stats.topic_directions()]) @ vectors.T
    return {
        "embedding near topic": of_topic,
        "embedding near relevant links": of_links,
        "embedding near relevant pages": of_pages,
        "embedding missing": 1.0 - keys.any(axis=0),
    }


def _rewards(records: Records, stats: TopicStatistics) -> dict[str, Floats]:
    """How relevant the pages were that similar links have led to in this crawl."""
    pages, groups = _columns(records["pages"]), _columns(records["groups"])
    by_group = stats.reward(groups, 1)
    style, shape, word_before = stats.reward(records["appearance"].T, 2)
    host, folder, first_word, ending = stats.reward(records["location"].T, 2)
    return {
        "reward of parents": _Filled(pages).mean(stats.reward(pages, 3)),
        "reward of siblings": by_group.sum(axis=0),
        "reward of best siblings": _Filled(groups).max(by_group),
        "reward of location": host + folder + style,
        "reward of shape": shape,
        "reward of word before": word_before,
        "reward of first word": first_word,
        "reward of ending": ending,
    }


def _votes(records: Records) -> Floats:
    """A URL that only a sitemap names counts as linked once, by a page of no known subject."""
    return np.where(records["parents"], records["votes"], 1.0)


def _columns(codes: NDArray[np.uint32]) -> NDArray[np.uint32]:
    """A column for each record, since numpy sums a few long rows faster than many short ones."""
    return np.ascontiguousarray(codes.T)


class _Filled:
    """Summarises a value for each code, column by column, without those of the blanks."""

    def __init__(self, codes: Codes) -> None:
        self._filled = codes != BLANK
        self._counts = np.maximum(self._filled.sum(axis=0), 1)

    def mean(self, values: Floats) -> Floats:
        mean: Floats = (values * self._filled).sum(axis=0) / self._counts
        return mean

    def max(self, values: Floats) -> Floats:
        """Codes fill a column from the top, so its first value can stand in for the blanks."""
        highest: Floats = np.where(self._filled, values, values[0]).max(axis=0)
        return highest
