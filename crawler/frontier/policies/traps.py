"""Crawler traps: URLs that a site can make without end, and that lead to nothing new."""

import re
import time
from collections import Counter
from collections.abc import Collection, Sequence
from contextlib import suppress
from functools import cached_property, lru_cache
from itertools import pairwise

from babel import Locale, UnknownLocaleError

from sitevec.crawler.frontier.leases import Stored
from sitevec.crawler.frontier.policies.shapes import (
    INTEGER,
    TOKEN,
    URLShape,
    most_repeats,
    without_tokens,
)
from sitevec.crawler.frontier.tables import pattern_table
from sitevec.features.base.limits import MAX_URL_LENGTH
from sitevec.features.base.urls import fingerprint, host_of
from sitevec.features.page.details import NUMBER, Details, read_details, without_stamps
from sitevec.features.page.document import Page
from sitevec.features.store.causes import TRAP, URL_TOO_LONG, Cause
from sitevec.features.store.compression import decompress
from sitevec.features.store.database import Database
from sitevec.features.store.urls import ended_before
from sitevec.features.text.tokens import words

_DAY = r"(?<![\d.,])[0-3]?\d(?!\d|[.,]\d)"
_YEAR = r"(?<![\d.])(?<!\d,)(?:1[89]|2[015])\d\d(?!\d|[.,]\d)"
_WORD = r"[^\s\d]{1,20}"
# These need no list of names, so they hold in any language.
_DATE_IN_TEXT = re.compile(
    rf"""\d{{4}}[-./]\ ?W?\d\d?(?:[-./]\ ?\d\d?)?(?!\d)
    | (?<![\d.])\d\d?[-./]\ ?\d\d?[-./]\ ?\d{{2,4}}
    | (?<![\d.])\d\d?[-./]{_YEAR} | \d+\ ?[年月日년월일]
    | (?:{_DAY}\.?\ ?[-–]\ ?)?{_DAY}[^\s\d]{{0,3}},?\ (?:{_WORD}\ ){{0,3}}{_YEAR} | {_YEAR}""",
    re.VERBOSE,
)
_DAY_AND_NAME = re.compile(
    rf"(?:(?P<before>{_WORD}) )?{_DAY}(?=[^\s\d]{{0,3}} (?:\w\w )?(?P<after>{_WORD})|)"
)
_RANGE = re.compile(r"(\d{1,9}) ?(?:[-–]|to) ?(\d{1,9})")
_MIN_RUN = 5  # of consecutive numbers, as in a week or a pager
_WEEKS = 53

MAX_SEGMENTS = 40
MAX_REPEATS = 3  # of one path segment or query parameter
MAX_COPIES = 2  # of one page under URLs that differ only in a token
MAX_EMPTY_DATES = 24  # calendar pages in a row with nothing new
MAX_EMPTY_PAGES = 500  # any other pages of one pattern in a row with nothing new
MAX_YEARS_AHEAD = 10
# Figures repeat by chance, as a dry month's rainfall does. So a series gets more room once its
# pages have differed in figures alone so many times. A calendar's months have four lengths.
MIN_FIGURES, MAX_REPEATED_FIGURES = 6, 2000
MAX_WORDLESS_PAGES = 20_000  # with new figures but no new words, which a program can make for ever

_DOCUMENT = re.compile(r"\.(?:pdf|csv|xlsx?|docx?|zip|jpe?g|png|mp[34])$", re.IGNORECASE)


@lru_cache(maxsize=64)
def date_words(language: str | None) -> frozenset[str]:
    """The names of months and weekdays, in a language and in English."""
    names: list[str] = ["st nd rd th"]
    for code in {"en", language or "en"}:
        with suppress(UnknownLocaleError, ValueError):
            locale = Locale.parse(code)
            for forms in (*locale.months.values(), *locale.days.values()):
                names += *forms["wide"].values(), *forms["abbreviated"].values()
    return frozenset(words(" ".join(names)))


def own_figures(text: str, language: str | None, position: Collection[str] | None) -> list[str]:
    """`position` holds the numbers in the URL of a page that is numbered, not dated."""
    names = date_words(language)
    places = [abs(int(number)) for number in position or () if len(number) < 10]

    def unless_day(found: re.Match[str]) -> str:
        beside = words(f"{found['before'] or ''} {found['after'] or ''}")
        return found[0] if names.isdisjoint(beside) else found["before"] or ""

    def unless_items_of_page(found: re.Match[str]) -> str:
        first, last = int(found[1]), int(found[2])
        return (
            ""
            if any(last in (n * (last - first + 1), n + last - first + 1) for n in places)
            else found[0]
        )

    text = _DAY_AND_NAME.sub(
        unless_day, _DATE_IN_TEXT.sub(" ", _RANGE.sub(unless_items_of_page, text))
    )
    numbers = NUMBER.findall(text)
    values = [int(each) if each.isdecimal() and len(each) < 10 else -2 for each in numbers]
    counted = _in_runs(values)
    # In a month's grid, the numbers of the weeks break the runs of days.
    is_grid = len(counted) >= 20 and len(counted) >= 0.6 * len(values)
    return [
        number
        for place, (number, value) in enumerate(zip(numbers, values, strict=True))
        if place not in counted
        and not (is_grid and 0 <= value <= _WEEKS)
        and not any(abs(value - n) <= 1 for n in places)
    ]


def _in_runs(values: list[int]) -> set[int]:
    """The places of the numbers that count upwards, perhaps past the end of a month."""
    steps = enumerate(pairwise(values), 1)
    starts = [n for n, (a, b) in steps if b != a + 1 and not (b == 1 and 28 <= a <= 31)]
    runs = (range(*ends) for ends in pairwise([0, *starts, len(values)]))
    return {place for run in runs if len(run) >= _MIN_RUN for place in run}


def trap_in(url: str) -> Cause | None:
    """What is wrong with a URL, told from the URL alone."""
    path, _, query = url.partition("?")
    if path.count("/") > MAX_SEGMENTS or most_repeats(url) > MAX_REPEATS:
        return TRAP.about("repeating path segments")
    if query.count("&") >= MAX_REPEATS and max(Counter(query.split("&")).values()) > MAX_REPEATS:
        return TRAP.about("repeating query parameters")
    return None


def too_long(url: str) -> Cause | None:
    return URL_TOO_LONG if len(url) > MAX_URL_LENGTH else None


class EarlierTraps:
    """The traps of earlier runs. Their pages must be read again, even if they are unchanged.

    Otherwise they would not be counted, and each run would go further in than the one before.
    """

    def __init__(self, db: Database) -> None:
        self._db = db

    @cached_property
    def _hosts(self) -> dict[str, bool]:
        """Each with whether a trap repeats path segments, which can begin at any page."""
        hosts: dict[str, bool] = {}
        for url in ended_before(self._db, TRAP):
            hosts[host_of(url)] = hosts.get(host_of(url)) or most_repeats(url) > 1
        return hosts

    def may_hold(self, url: str) -> bool:
        is_anywhere = self._hosts.get(host_of(url))
        return is_anywhere is not None and (is_anywhere or not url.endswith(URLShape(url).series()))


class TrapDetector:
    """Finds traps by what pages hold. Its counts are in the `echoes` table, for one run."""

    def __init__(self, db: Database) -> None:
        self._db = db
        self._counts: dict[int, int] = {}  # by key, since the last `write_counts`
        self._added: Counter[int] = Counter()
        self._zeroed: set[int] = set()

    def write_counts(self) -> None:
        pattern_table.count_echoes(self._db, self._zeroed, self._added)
        self._counts, self._added, self._zeroed = {}, Counter(), set()

    def among(self, url: str, page: Stored | None, new_links: Sequence[str]) -> dict[str, Cause]:
        """Those of a page's new links that lead deeper into a trap, each with the cause.

        `page` is None for a page that was not stored, and so counts as holding no words.
        """
        if page and self._is_copy(url, page):
            return dict.fromkeys(new_links, TRAP.about("the same page under ever new URLs"))
        nested = [link for link in new_links if most_repeats(link) > 1]
        if page and nested and self._count(f"copy {host_of(url)} {page.text} {_words(page)}") > 1:
            return dict.fromkeys(nested, TRAP.about("repeating path segments"))
        return self._endless_series(url, page, new_links)

    def _is_copy(self, url: str, page: Stored) -> bool:
        """Whether the page was seen before, but for a session id in its URL and its links."""
        query = url.partition("?")[2]
        if not query and not TOKEN.search(url):
            return False
        names = sorted({re.escape(pair.partition("=")[0]) for pair in query.split("&")})
        images = page.record.groups["image"]
        own_values = re.compile(f"(?<=[?&])({'|'.join(names)})=[^&\n]*")
        masked = TOKEN.sub("*", own_values.sub(r"\1", "\n".join([url, *page.links, *images])))
        copies = self._count(f"echo {masked} {page.record.title} {page.text} {_words(page)}")
        if copies == 1:
            return False
        # The mask may have hidden what tells real pages apart. The first page was not read so far.
        details = _details(page)
        pictures = (without_tokens(picture) for picture in sorted(details.pictures))
        figures = INTEGER.findall(without_stamps(details.text))
        return self._count(f"details {masked} {page.text} {figures} {[*pictures]}") >= MAX_COPIES

    def _endless_series(
        self, url: str, page: Stored | None, links: Sequence[str]
    ) -> dict[str, Cause]:
        shape = URLShape(url)
        pattern = shape.series()
        # Without a number, token or query, no other URL has this pattern.
        if url.endswith(pattern):
            return {}
        year, numbers = shape.year(), shape.numbers()
        dated = year is not None
        onward = [
            link.url
            for link in map(URLShape, links)
            if link.series() == pattern or (dated and link.is_dated(numbers))
        ]
        if not onward:
            return {}
        trap = dict.fromkeys(onward, TRAP.about(f"endless {'calendar' if dated else 'series'}"))
        is_repeated = self._count(f"words {pattern} {_words(page)}") > 1
        if is_repeated and year and year > time.gmtime().tm_year + MAX_YEARS_AHEAD:
            return trap
        if not is_repeated or len(onward) < len(links):
            self._zero(f"barren {pattern}")
            self._zero(f"wordless {pattern}")
            return {}
        if self._count(f"wordless {pattern}") >= MAX_WORDLESS_PAGES:
            return trap
        figures = _figures(shape, page) if page else ""
        if self._count(f"figures {pattern} {figures}") == 1:
            self._count(f"varied {pattern}")
            self._zero(f"barren {pattern}")
        limit = MAX_EMPTY_DATES if dated else MAX_EMPTY_PAGES
        if self._count(f"varied {pattern}", 0) >= MIN_FIGURES:
            limit = MAX_REPEATED_FIGURES
        return trap if self._count(f"barren {pattern}") >= limit else {}

    def _count(self, evidence: str, times: int = 1) -> int:
        if (key := fingerprint(evidence)) not in self._counts:
            self._counts[key] = pattern_table.echo(self._db, key)
        self._counts[key] += times
        self._added[key] += times
        return self._counts[key]

    def _zero(self, evidence: str) -> None:
        key = fingerprint(evidence)
        self._counts[key] = 0
        self._zeroed.add(key)
        del self._added[key]


def _words(page: Stored | None) -> str:
    if page is None:
        return ""
    groups = page.record.groups
    words = {*groups["title"], *groups["body"], *groups["boilerplate"]}
    return " ".join(sorted(words - date_words(page.record.language)))


def _details(page: Stored) -> Details:
    """This parses the page again, so it is only for pages whose words were seen before."""
    record = page.record
    html = page.reply.body if page.reply else decompress(record.html) if record.html else b""
    return read_details(Page(html, record.url, record.content_type))


def _figures(shape: URLShape, page: Stored) -> str:
    """A page's numbers, pictures and links, less those that only say where in its series it is."""
    details, pattern, numbers = _details(page), shape.series(), shape.numbers()
    text = without_stamps(f"{page.record.title}\n{page.text}\n{details.text}")
    position = numbers if shape.year() is None else None
    links = (
        link.url
        for link in map(URLShape, details.links)
        if _DOCUMENT.search(link.url) or not (link.series() == pattern or link.is_dated(numbers))
    )
    named = sorted(map(without_tokens, [*links, *details.pictures]))
    return " ".join([*own_figures(text, page.record.language, position), *named])
