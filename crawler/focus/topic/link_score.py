"""The signals that predict whether a URL leads to a relevant page. See `weights.json`."""

import numpy as np

from sitevec.crawler.focus.topic.embeddings import DIMENSIONS, embed
from sitevec.crawler.focus.topic.lexicon import (
    AVOIDED,
    BLANK,
    Codes,
    Floats,
    Lexicon,
    as_index,
    is_topical,
)
from sitevec.crawler.focus.topic.link_features import Records, link_keys
from sitevec.crawler.focus.topic.statistics import TopicStatistics


def link_signals(records: Records, stats: TopicStatistics, lexicon: Lexicon) -> dict[str, Floats]:
    return {
        "bias": np.ones(len(records)),
        **_parents(records, stats),
        **_words(records, stats),
        **_embeddings(records, stats, lexicon),
        **_rewards(records, stats),
    }


def avoid_penalty(records: Records) -> Floats:
    """The log odds to subtract for `avoid` words in a link and around it."""
    named = (_link_words(records) == AVOIDED).any(axis=1)
    cost: Floats = 6 * named + records["avoided"] / _votes(records)
    return cost


def _parents(records: Records, stats: TopicStatistics) -> dict[str, Floats]:
    """The linking pages and link contexts. Off-topic inlinks mark a page that is just popular."""
    votes, relevant = _votes(records), records["relevant"]
    irrelevant = np.maximum(records["votes"] - relevant, 0)
    return {
        "votes": np.log(votes),
        "soft relevant votes": np.log(np.where(records["parents"], records["soft"], 0.5) + 0.01),
        "relevant share of votes": (relevant + 0.5) / (votes + 1),
        "off-topic inlinks": irrelevant / (stats.off.weight + 3),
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


def _words(records: Records, stats: TopicStatistics) -> dict[str, Floats]:
    """How the words of the link and the URL are used in the pages seen so far."""
    words = _link_words(records)
    on, off = stats.df_on[words], stats.df_off[words]
    ratio, votes = stats.log_ratio(words), _votes(records)
    return {
        "topic in anchor": _topic_weight(records["anchor"], stats),
        "topic in URL": _topic_weight(records["url"], stats),
        "words on topic": _mean(ratio, words),
        "worst word": -_max(-ratio, words),
        "highest Rocchio weight": np.sqrt(np.maximum(_max(stats.rocchio(words), words), 0)),
        "highest IDF": _max(stats.idf(words), words),
        "term frequency on topic": _mean(np.log((stats.tf_on[words] + 1) / (on + 1)), words),
        "relevance of pages with words": _mean(stats.word_relevance(words), words),
        "link probability": np.log(votes / np.maximum(-_max(-on - off, words), votes)),
    }


def _embeddings(records: Records, stats: TopicStatistics, lexicon: Lexicon) -> dict[str, Floats]:
    """Cosines of the embedding of the link's and URL's words, which no page need have used yet."""
    vectors = embed(keys := link_keys(records))
    # The topic's embedding loads the table, which is not needed when no link has a known word.
    topic = lexicon.topic_embedding if keys.any() else np.zeros(DIMENSIONS, np.float32)
    of_topic, of_links, of_pages = np.array([topic, *stats.topic_directions()]) @ vectors.T
    return {
        "embedding near topic": of_topic,
        "embedding near relevant links": of_links,
        "embedding near relevant pages": of_pages,
        "embedding missing": 1.0 - as_index(keys).any(axis=1),
    }


def _rewards(records: Records, stats: TopicStatistics) -> dict[str, Floats]:
    """How relevant the pages were that similar links have led to in this crawl."""
    words = _link_words(records)
    pages, groups = as_index(records["pages"]), as_index(records["groups"])
    by_group = stats.reward(groups, 1)
    style, shape, word_before = stats.reward(records["appearance"], 2).T
    host, folder, first_word, ending = stats.reward(records["location"], 2).T
    return {
        "reward of best word": _max(stats.reward(words, 1), words),
        "reward of parents": _mean(stats.reward(pages, 3), pages),
        "reward of siblings": by_group.sum(axis=1),
        "reward of best siblings": _max(by_group, groups),
        "reward of location": host + folder + style,
        "reward of shape": shape,
        "reward of word before": word_before,
        "reward of first word": first_word,
        "reward of ending": ending,
    }


def _votes(records: Records) -> Floats:
    """A URL that only a sitemap names counts as linked once, by a page of no known subject."""
    return np.where(records["parents"], records["votes"], 1.0)


def _link_words(records: Records) -> Codes:
    anchor, url = records["anchor"], records["url"]
    return as_index(np.hstack([np.where(anchor[:, :1] == BLANK, url, anchor), url]))


def _topic_weight(words: Codes, stats: TopicStatistics) -> Floats:
    """A topic word counts for less when pages off topic use it too."""
    words = as_index(words)
    specific = 1 - stats.df_off[words] / (stats.off.weight + 2)
    weight: Floats = np.sqrt((is_topical(words) * specific).sum(axis=1))
    return weight


def _mean(values: Floats, codes: Codes) -> Floats:
    filled = codes != BLANK
    mean: Floats = (values * filled).sum(axis=1) / np.maximum(filled.sum(axis=1), 1)
    return mean


def _max(values: Floats, codes: Codes) -> Floats:
    """Codes fill a row from the left, so its first value can stand in for the blanks."""
    highest: Floats = np.where(codes == BLANK, values[:, :1], values).max(axis=1)
    return highest
