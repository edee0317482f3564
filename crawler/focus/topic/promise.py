"""The signs that a URL leads to a relevant page. `weights.json` says how much each counts."""

import numpy as np

from sitevec.crawler.focus.topic.leads import Records, link_senses
from sitevec.crawler.focus.topic.lexicon import AVOIDED, BLANK, Codes, Floats, is_topical
from sitevec.crawler.focus.topic.meanings import Vectors, meaning
from sitevec.crawler.focus.topic.memory import Memory


def link_signals(leads: Records, memory: Memory, topic: Vectors) -> dict[str, Floats]:
    """`topic` is the meaning of the topic's words."""
    return {
        "bias": np.ones(len(leads)),
        **_parents(leads, memory),
        **_words(leads, memory),
        **_meanings(leads, memory, topic),
        **_payoffs(leads, memory),
    }


def aversion(leads: Records) -> Floats:
    """The log odds that unwanted words cost, in a link and around it."""
    named = (_link_words(leads) == AVOIDED).any(axis=1)
    cost: Floats = 6 * named + leads["unwanted"] / _votes(leads)
    return cost


def _parents(leads: Records, memory: Memory) -> dict[str, Floats]:
    """Who links here, and amid what. Votes from off topic mark a page that is merely popular."""
    votes, relevant = _votes(leads), leads["relevant"]
    irrelevant = (leads["votes"] - relevant).clip(min=0)
    return {
        "votes": np.log(votes),
        "close votes": np.log(np.where(leads["parents"], leads["close"], 0.5) + 0.01),
        "relevant share of votes": (relevant + 0.5) / (votes + 1),
        "reach off topic": irrelevant / (memory.off.weight + 3),
        "trail": leads["trail"],
        "in a list": leads["listed"] / votes,
        "links beside it": leads["crowd"] / votes,
        "position": leads["position"] / votes,
        "context": leads["context"] / votes,
        "adjacent words": leads["adjacent"] / votes,
        "salient context": leads["salience"] / votes,
        "topic in context": leads["topic_words"] / votes,
        "topic in all contexts": np.log1p(leads["topic_words"]),
    }


def _words(leads: Records, memory: Memory) -> dict[str, Floats]:
    """How the words of the link and the URL are used in the pages seen so far."""
    words = _link_words(leads)
    on, off = memory.pages_on[words], memory.pages_off[words]
    ratio, votes = memory.log_ratio(words), _votes(leads)
    return {
        "topic in anchor": _topic_weight(leads["anchor"], memory),
        "topic in URL": _topic_weight(leads["url"], memory),
        "words on topic": _mean(ratio, words),
        "worst word": -_most(-ratio, words),
        "most salient word": np.sqrt(_most(memory.salience(words), words).clip(min=0)),
        "rarest word": _most(memory.rarity(words), words),
        "words dwelt on": _mean(np.log((memory.uses_on[words] + 1) / (on + 1)), words),
        "company of words": _mean(memory.company(words), words),
        "linked when named": np.log(votes / np.maximum(-_most(-on - off, words), votes)),
    }


def _meanings(leads: Records, memory: Memory, topic: Vectors) -> dict[str, Floats]:
    """What the words of the link and the URL are about, even if no page has used them yet."""
    means = meaning(link_senses(leads))
    of_topic, of_links, of_pages = np.array([topic, *memory.bearings()]) @ means.T
    return {
        "means the topic": of_topic,
        "means like good links": of_links,
        "means like good pages": of_pages,
        "means nothing known": 1.0 - means.any(axis=1),
    }


def _payoffs(leads: Records, memory: Memory) -> dict[str, Floats]:
    """Where links like this one have led in this crawl."""
    words, pages, groups = _link_words(leads), leads["pages"], leads["groups"]
    by_group = memory.payoff(groups, 1)
    style, shape, word_before = memory.payoff(leads["looks"], 2).T
    host, folder, first_word, ending = memory.payoff(leads["place"], 2).T
    return {
        "payoff of best word": _most(memory.payoff(words, 1), words),
        "payoff of parents": _mean(memory.payoff(pages, 3), pages),
        "payoff of siblings": by_group.sum(axis=1),
        "payoff of best siblings": _most(by_group, groups),
        "payoff of place": host + folder + style,
        "payoff of shape": shape,
        "payoff of word before": word_before,
        "payoff of first word": first_word,
        "payoff of ending": ending,
    }


def _votes(leads: Records) -> Floats:
    """A URL that only a sitemap names counts as linked once, by a page of no known subject."""
    return np.where(leads["parents"], leads["votes"], 1.0)


def _link_words(leads: Records) -> Codes:
    anchor, url = leads["anchor"], leads["url"]
    return np.hstack([np.where(anchor[:, :1] == BLANK, url, anchor), url])


def _topic_weight(words: Codes, memory: Memory) -> Floats:
    """A topic word counts for less when pages off topic use it too."""
    specific = 1 - memory.pages_off[words] / (memory.off.weight + 2)
    weight: Floats = np.sqrt((is_topical(words) * specific).sum(axis=1))
    return weight


def _mean(values: Floats, codes: Codes) -> Floats:
    filled = codes != BLANK
    mean: Floats = (values * filled).sum(axis=1) / filled.sum(axis=1).clip(min=1)
    return mean


def _most(values: Floats, codes: Codes) -> Floats:
    """Codes fill a row from the left, so its first value can stand in for the blanks."""
    most: Floats = np.where(codes == BLANK, values[:, :1], values).max(axis=1)
    return most
