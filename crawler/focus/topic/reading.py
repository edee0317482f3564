"""All that the topic guide takes from a parsed page."""

import re
from dataclasses import dataclass
from urllib.parse import unquote

import numpy as np
from numpy.typing import NDArray

from sitevec.crawler.focus.topic.lexicon import BLANK, Codes, Floats, Lexicon, cue
from sitevec.crawler.focus.topic.meanings import Senses, find_senses
from sitevec.crawler.focus.topic.passages import Passage, passages
from sitevec.features.extraction import Features
from sitevec.features.html.page import Page
from sitevec.features.text.tokens import words

LINK_WORDS = 5
_MAX_TEXT = 100_000  # characters; the rest of a page says nothing new about its topic
_MAX_MENTIONS = 5_000
_OPENING_WORDS = 60
_HUB_SHARE = 0.3  # of its words are in links

# One link on one page. Positions count the words of `Reading.stream`.
MENTION = np.dtype(
    [
        ("start", "i4"),
        ("end", "i4"),
        ("group", "i4"),
        ("in_list", "?"),
        ("in_menu", "?"),
        ("anchor", "u4", LINK_WORDS),
        ("senses", "u4", LINK_WORDS),
        ("looks", "u4", 3),  # cues: the group's style, the anchor's shape, the word before it
    ]
)


@dataclass(frozen=True, slots=True)
class Reading:
    language: str | None
    topic: Codes  # the topic's words, less those that are stop words in this language
    title: Codes
    opening: Codes
    opening_senses: Senses
    terms: Codes  # of the main text, each once
    counts: Floats
    stream: Codes  # all visible words, in order
    targets: list[str]
    mentions: NDArray[np.void]  # one for each of `targets`

    @property
    def is_hub(self) -> bool:
        """Whether the page is mostly there to link to others, as a home page is."""
        linked = (self.mentions["end"] - self.mentions["start"])[~self.mentions["in_menu"]].sum()
        return bool(linked > _HUB_SHARE * len(self.stream))


def read(page: Page, features: Features, lexicon: Lexicon) -> Reading:
    language = features.language
    stream: list[int] = []
    targets, mentions = [], []
    before = ""
    for passage in (visible := passages(page)):
        start = len(stream)
        said = words(passage.text[:_MAX_TEXT])
        stream += lexicon.encode(said, language)
        if passage.href is not None and (url := page.resolve(passage.href.strip())):
            targets.append(url)
            senses = find_senses(said[: 2 * LINK_WORDS], language)
            mentions.append(_mention(passage, stream[start:], senses, start, before))
            if len(mentions) == _MAX_MENTIONS:
                break
        before = passage.text
    # A page of links may have no main text.
    text = (features.text or " ".join(passage.text for passage in visible))[:_MAX_TEXT]
    terms, counts = lexicon.count(f"{features.title} {text}", language)
    title, opening = words(features.title[:_MAX_TEXT]), words(text[: 30 * _OPENING_WORDS])
    return Reading(
        language,
        lexicon.topic_codes(language),
        np.array(lexicon.encode(title, language), np.uint32),
        np.array(lexicon.encode(opening, language)[:_OPENING_WORDS], np.uint32),
        np.array(find_senses(opening[: 2 * _OPENING_WORDS], language), np.uint32),
        terms,
        counts,
        np.array(stream, np.uint32),
        targets,
        np.array(mentions, MENTION),
    )


def _mention(
    link: Passage, anchor: list[int], senses: list[int], start: int, before: str
) -> tuple[object, ...]:
    group = link.group
    last_word = before[-20:].lower().split()[-1:]
    style = cue("style", group.style) if group.style else BLANK
    looks = style, cue("shape", _shape(link.text)), cue("after", last_word)
    place = start, start + len(anchor), group.number, group.is_list, group.in_menu
    return *place, _padded(anchor), _padded(senses), looks


def _shape(text: str) -> str:
    """`Aa a` for `Common cold`: names, dates and plain nouns lead to different kinds of page."""
    return " ".join(
        "0" if word[0].isdigit() else "AA" if word.isupper() else "Aa" if word[0].isupper() else "a"
        for word in text.split(maxsplit=3)
    )


def describe_url(url: str, lexicon: Lexicon, language: str | None) -> tuple[list[int], ...]:
    """The codes and senses of a URL's last words; cues for its host, folder, first word and end."""
    _, _, host, rest = url.split("/", 3)
    path, _, query = unquote(rest).partition("?")
    folder, _, name = re.sub(r"(^|/)(index\.\w+)?$|\.\w{2,5}$", "", path).rpartition("/")
    own = words(f"{name} {query}")
    codes = lexicon.encode(own + words(folder)[::-1], language)
    cues = [
        cue("host", host),
        cue("folder", f"{host}/{folder}"),
        cue("first", own[:1]),
        cue("ending", name[-3:].lower()),
    ]
    return _padded(codes), _padded(find_senses(own, language)), cues


def _padded(codes: list[int]) -> list[int]:
    return (codes + [BLANK] * LINK_WORDS)[:LINK_WORDS]
