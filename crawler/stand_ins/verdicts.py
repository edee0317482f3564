"""Judging a host's suspects by one question: did this URL give anything of its own?

It did not if its reply is what the host gives for a probe or for many other URLs, if pages that
used to differ now say the same, or if a known page has lost both its content and its site's
template. In doubt it did.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence, Set
from dataclasses import dataclass
from posixpath import commonpath, dirname
from typing import Protocol
from urllib.parse import urlsplit

from sitevec.crawler.stand_ins.marks import StandIn
from sitevec.crawler.stand_ins.probes import Probe, place_of
from sitevec.crawler.stand_ins.signs import Signs
from sitevec.features.base.urls import origin_of

MANY_URLS = 10
_FEW_URLS = 3
LITTLE_LEFT = 0.3  # A page that keeps no more of its words, or of its template, has lost them.
_TEMPLATE_TERMS = 3  # Fewer words and links than this are no template.
# A heading of one of these kinds, such as "Not found" or "Log in", is hardly ever a real page's.
_WALLS = (StandIn.NOT_FOUND, StandIn.BOT_CHECK, StandIn.LOGIN, StandIn.CONSENT)


@dataclass(slots=True)
class Replaced:
    """A stored page that a reply has replaced, at its own URL or by a redirect."""

    key: int
    text: int  # a hash of its title and main text
    length: int
    words_left: float  # the share of its words that the reply has
    lost_title: bool
    gained_password: bool
    pages: int = 1  # how many stored pages redirect to the reply, if any do


@dataclass(slots=True)
class Answer:
    """What one URL gave in this run."""

    key: int
    url: str
    signs: Signs
    is_seed: bool = False
    is_known: bool = False  # whether an earlier run stored this URL
    is_redirected: bool = False  # whether a redirect led here
    canonical: int | None = None
    replaced: Replaced | None = None


class HostFacts(Protocol):
    """What else is known about the host."""

    probes: Sequence[Probe]
    pages: int  # those of this run that are not among the answers

    def pages_under(self, folder: str) -> int:
        """How many of them lie in this folder, or deeper."""

    def margins(self) -> list[set[str]]:
        """The words and links around the main text, on a few of them."""

    def stored_margin(self, key: int) -> set[str]: ...

    def stored_with(self, text: int) -> Set[int]:
        """The keys of the stored pages with this text, checked in this run or not."""


def verdicts(answers: Sequence[Answer], host: HostFacts) -> dict[int, StandIn]:
    """The stand-ins among the answers, by key."""
    found: dict[int, StandIn] = {}
    real: set[int] = set()
    for group in _grouped(answers, lambda answer: answer.signs.text):
        has_pages = host.pages > 0
        if original := _original(group, has_pages):
            real.add(original.key)
            has_pages |= not original.replaced
        found |= _by_probe(group, host, has_pages)
        for copies in _grouped(group, lambda answer: answer.signs.extras):
            found = dict(_by_number(copies, host)) | found
    replacing = [answer for answer in answers if answer.replaced]
    for group in _saying_the_same(replacing):
        if _have_converged(group, host, host.pages + len(answers) - len(group)):
            found = {each.key: each.signs.hint or StandIn.ONE_TEXT for each in group} | found
            # If the pages had all turned into the home page, they would have its title too. With
            # different titles, the home page is showing the same notice as the rest.
            if len({each.signs.title for each in group}) > 1:
                real -= {each.key for each in group}
    for answer in replacing:
        is_spared = answer.key in real or answer.key not in found
        if is_spared and (kind := _by_loss(answer, replacing, host)):
            found[answer.key] = kind
            real.discard(answer.key)
    return {key: kind for key, kind in found.items() if key not in real}


def _grouped(answers: Iterable[Answer], by: Callable[[Answer], Hashable]) -> list[list[Answer]]:
    groups = defaultdict(list)
    for answer in answers:
        groups[by(answer)].append(answer)
    return list(groups.values())


def _saying_the_same(answers: list[Answer]) -> list[list[Answer]]:
    """Group replies by which of them show the rarest line of their main text.

    Their main texts may differ even so: beside a notice, parts of the template pass for content.
    """
    holders: defaultdict[str, tuple[int, int]] = defaultdict(lambda: (0, 0))
    for answer in answers:
        for line in answer.signs.shown:
            count, keys = holders[line]
            holders[line] = count + 1, keys ^ answer.key
    return _grouped(answers, lambda a: min((holders[line] for line in a.signs.said), default=None))


def _by_probe(group: list[Answer], host: HostFacts, has_pages: bool) -> dict[int, StandIn]:
    # Without a real page to compare with, we cannot tell "not found" from a site that is closed.
    unnamed = StandIn.NOT_FOUND if has_pages else StandIn.ONE_TEXT
    found = {}
    for answer in group:
        signs = answer.signs
        # Sites also send unknown URLs to a real page, such as their shop.
        is_notice = answer.is_redirected and (signs.hint or (signs.is_tiny and signs.is_bare))
        for probe in host.probes:
            if probe.got(answer.url, signs) or (is_notice and probe.led_to(answer.url)):
                is_gate = signs.asks_to_choose and not has_pages
                found[answer.key] = signs.hint or (StandIn.GATE if is_gate else unnamed)
    return found


def _by_number(copies: list[Answer], host: HostFacts) -> Iterator[tuple[int, StandIn]]:
    """Stand-ins that many URLs gave alike, without naming one of them as the canonical page."""
    signs = copies[0].signs
    keys = {answer.key for answer in copies} | set(host.stored_with(signs.text))
    undeclared = [answer for answer in copies if answer.canonical not in keys]
    if signs.is_blank:
        return
    named = signs.hint if signs.is_tiny and (signs.is_bare or _is_wall(signs)) else None
    if kind := StandIn.LOGIN if signs.may_be_login else named:
        if _distinct(undeclared) >= _FEW_URLS:
            yield from ((answer.key, kind) for answer in undeclared)
        return
    for same in _grouped(undeclared, lambda answer: answer.signs.whole):
        if len({place_of(answer.url) for answer in same}) >= MANY_URLS:
            # A long text may well be a real page with many addresses, so it keeps one.
            same.sort(key=lambda answer: (len(answer.url), answer.url))
            spared = 0 if signs.is_short else 1
            yield from ((answer.key, signs.hint or StandIn.ONE_TEXT) for answer in same[spared:])


def _have_converged(group: list[Answer], host: HostFacts, others: int) -> bool:
    """Whether pages that used to differ now say the same, and that is not news about each.

    A few products may be sold out, each under its own title, but hardly most of a site at once.
    """
    signs, earlier = group[0].signs, {r.text: r for each in group if (r := each.replaced)}
    count = sum(each.pages for each in earlier.values())
    if count < (2 if signs.is_short else _FEW_URLS):
        return False
    untitled = [a for a in group if a.is_known and a.replaced and a.replaced.lost_title]
    for same in _grouped(untitled, lambda answer: answer.signs.title):
        if len({a.replaced.text for a in same if a.replaced}) >= 2 and 2 * len(same) > len(group):
            return True
    if count >= others + 2:
        return True
    section = commonpath([dirname(urlsplit(answer.url).path) for answer in group])
    return len(earlier) >= MANY_URLS and len(earlier) > host.pages_under(section)


def _by_loss(answer: Answer, peers: list[Answer], host: HostFacts) -> StandIn | None:
    """What one known page has turned into, if it has lost more than its content."""
    signs, before = answer.signs, answer.replaced
    if before is None or before.words_left > LITTLE_LEFT:
        return None
    if not (signs.is_tiny or (signs.is_short and 2 * signs.length < before.length)):
        return None
    if before.gained_password and signs.is_tiny:
        return StandIn.LOGIN
    if before.lost_title and _is_wall(signs):
        return signs.hint
    if not signs.is_bare or _has_template(signs, margin := host.stored_margin(before.key)):
        return None
    # After a redesign, the site's template is that of its other pages.
    unlike = (set(p.signs.margin) for p in peers[:MANY_URLS] if _say_other_things(signs, p.signs))
    margins = host.margins()
    if any(len(m) >= _TEMPLATE_TERMS and _has_template(signs, m) for m in (*margins, *unlike)):
        return None
    if before.lost_title:
        had_template = bool(margin or signs.hint or not signs.title)
    else:
        shared = [margin & other for other in margins] or [margin]
        had_template = max(map(len, shared)) >= _TEMPLATE_TERMS
    return (signs.hint or StandIn.BARE) if had_template else None


def _is_wall(signs: Signs) -> bool:
    return signs.hint in _WALLS and signs.is_hint_in_heading


def _has_template(signs: Signs, margin: set[str]) -> bool:
    """Whether a reply has much of another page's margin, or its own margin is mostly from there.

    A margin is the words and links around the main text.
    """
    # On a page with so little text, a menu may pass for the main text.
    if len(margin.intersection([*signs.margin, *signs.words])) > LITTLE_LEFT * len(margin):
        return True
    shared = len(margin.intersection(signs.margin))
    return shared >= max(2 * _TEMPLATE_TERMS, (1 - LITTLE_LEFT) * len(signs.margin))


def _say_other_things(one: Signs, other: Signs) -> bool:
    ours, theirs = set(one.words), set(other.words)
    return bool(ours and theirs) and len(ours & theirs) <= LITTLE_LEFT * len(ours | theirs)


def _original(group: list[Answer], has_pages: bool) -> Answer | None:
    """Of URLs with one text, the one whose real page it is, if any is.

    Some sites answer every unknown URL with their home page, which is no stand-in at its own URL.
    """
    first = min(group, key=lambda answer: len(answer.url))
    signs, place, places = first.signs, place_of(first.url), {place_of(a.url) for a in group}
    is_top = first.is_seed or place == origin_of(first.url)
    is_top |= len(places) > 1 and not signs.is_short
    is_home = is_top and all(each.startswith(place) for each in places)
    is_home &= "?" not in first.url or (first.is_seed and not signs.hint)
    if first.replaced:
        # A site may shrink to one page, and redirect the others to it.
        has_shrunk = len(group) == 1 and first.is_known and not signs.is_tiny
        is_real = is_home and not signs.hint and (has_pages or has_shrunk or not signs.is_short)
    elif first.is_known:
        is_real = is_home or not signs.hint
    else:
        is_notice = signs.hint and signs.is_tiny and (signs.is_bare or _is_wall(signs))
        is_gate = signs.asks_to_choose and signs.is_tiny and first.is_redirected and not has_pages
        is_real = is_home and not (is_notice or is_gate)
    return first if is_real else None


def _distinct(answers: Sequence[Answer]) -> int:
    """How many URLs there are, not counting `/a?x=1` if `/a` is among them."""
    plain = {place_of(answer.url) for answer in answers if "?" not in answer.url}
    return len(plain) + sum(place_of(answer.url) not in plain for answer in answers)
