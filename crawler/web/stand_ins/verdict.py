"""Judging URLs of one host that gave the same text, by evidence that holds in any language."""

from collections import Counter
from collections.abc import Sequence, Set
from dataclasses import dataclass

from sitevec.crawler.web.stand_ins.marks import StandIn
from sitevec.crawler.web.stand_ins.probes import Probe, place_of
from sitevec.crawler.web.stand_ins.signs import Signs
from sitevec.features.base.urls import origin_of

MANY_URLS = 10
MANY_WITH_HINT = 3


@dataclass(slots=True)
class Answer:
    """What one URL gave in this run."""

    key: int
    url: str
    whole: int  # as in Signs
    is_seed: bool = False
    is_known: bool = False  # whether an earlier run stored this URL
    replaces: int = 0  # how many stored pages it took the place of, by redirects too
    replaced_length: int = 0  # of the text of one of them
    canonical: int | None = None


def verdict(
    signs: Signs,
    answers: Sequence[Answer],
    probes: Sequence[Probe],
    stored: Set[int],
    has_real_pages: bool,
) -> StandIn | None:
    """None if this is a real page, and its copies.

    `signs` are those of the first answer. `stored` has the keys of the stored pages with this
    text, including those that this run has not checked.
    """
    hint = signs.hint
    if any(probe.got(answers[0].url, signs) for probe in probes):
        # A host that gives nothing else may just as well be closed for the day.
        return hint or (StandIn.NOT_FOUND if has_real_pages else StandIn.OTHER)
    if sum(answer.replaces for answer in answers) >= (2 if signs.is_short else 3):
        return hint or StandIn.OTHER
    if hint:
        shrank = any(answer.replaced_length > 2 * signs.length for answer in answers)
        collapsed = shrank or (signs.is_tiny and any(answer.replaces for answer in answers))
        return hint if collapsed or _distinct(answers) >= MANY_WITH_HINT else None
    keys = stored | {answer.key for answer in answers}
    undeclared = {(a.whole, place_of(a.url)) for a in answers if a.canonical not in keys}
    copies = Counter(whole for whole, _ in undeclared)
    return StandIn.OTHER if max(copies.values(), default=0) >= MANY_URLS else None


def original(signs: Signs, answers: Sequence[Answer], has_real_pages: bool) -> Answer | None:
    """The URL at which a stand-in is a real page, as when a site answers with its home page."""
    first = min(answers, key=lambda answer: len(answer.url))
    place, places = place_of(first.url), {place_of(answer.url) for answer in answers}
    is_top = first.is_seed or place == origin_of(first.url)
    is_top |= len(places) > 1 and not signs.is_short
    is_home = is_top and "?" not in first.url and all(each.startswith(place) for each in places)
    if first.replaces:
        is_real = is_home and not signs.hint and (has_real_pages or not signs.is_short)
    elif first.is_known:
        is_real = is_home or not signs.hint
    else:
        # On a site of one page, a word such as "maintenance" may well be its trade.
        is_notice = signs.hint and (signs.is_tiny or signs.hint is StandIn.PARKED)
        is_real = is_home and not is_notice
    return first if is_real else None


def _distinct(answers: Sequence[Answer]) -> int:
    """How many URLs there are. One with a query is none of its own if its path gives the same."""
    plain = {place_of(answer.url) for answer in answers if "?" not in answer.url}
    return len(plain) + sum(place_of(answer.url) not in plain for answer in answers)
