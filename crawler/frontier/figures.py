"""The figures of a page in a series, without the dates and page numbers that any such page has."""

import re
from collections.abc import Collection
from contextlib import suppress
from functools import lru_cache
from itertools import pairwise

from babel import Locale, UnknownLocaleError

from sitevec.features.selection.details import NUMBER
from sitevec.features.text.tokens import words

_DAY = r"(?<![\d.,])[0-3]?\d(?!\d|[.,]\d)"
_YEAR = r"(?<![\d.])(?<!\d,)(?:1[89]|2[015])\d\d(?!\d|[.,]\d)"
_WORD = r"[^\s\d]{1,20}"
# These need no list of names, so they hold in any language.
_DATE = re.compile(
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

    text = _DAY_AND_NAME.sub(unless_day, _DATE.sub(" ", _RANGE.sub(unless_items_of_page, text)))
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
