"""Finding whole dates in text, in any language that CLDR has month names for."""

import re
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from datetime import date
from functools import lru_cache
from itertools import product
from typing import NamedTuple

from babel import Locale, UnknownLocaleError

_YEAR = r"(?P<year>(?:19|20|25)\d\d)(?!\d)"
_DAY = r"(?<![\d:])(?P<day>[0-3]?\d)(?!\d)"
_ORDINAL = r"(?:st|nd|rd|th|er|\.?[º°])?"
_NAME = r"(?P<name>[^\s\d,./|()-]{2,20})"
_YEAR_FIRST = re.compile(
    rf"(?<!\d){_YEAR} ?[-/.年년] ?(?P<month>[01]?\d) ?[-/.月월] ?(?P<day>[0-3]?\d)(?!\d)"
)
_YEAR_LAST = re.compile(
    rf"(?<![\d.])(?P<day>[0-3]?\d)(?P<mark>[-/.]|\. |tháng| tháng )(?P<month>[0-3]?\d)"
    rf"(?:(?P=mark)|,? năm |, ){_YEAR}"
)
_NAMED = [
    re.compile(rf"{_DAY}{_ORDINAL}[-./ ]*(?:of |de |d['’])?{_NAME}[-.,،/ ]*(?:del? )?{_YEAR}"),
    re.compile(rf"(?<![^\W\d]){_NAME}[-./ ]+{_DAY}{_ORDINAL}[-.,/ ]+{_YEAR}"),
    re.compile(rf"(?<!\d){_YEAR}[-. ]+(?:m\. )?{_NAME}[-. ]+{_DAY}"),
]
_COMPACT = re.compile(r"(?P<year>(?:19|20)\d\d)(?P<month>[01]\d)(?P<day>[0-3]\d)(?:t?\d{4,6}.*)?")
_BUDDHIST_ERA = 543  # years ahead of ours, as Thai pages count them
_YEARS = range(1971, 2100)  # 1970 is what a missing timestamp is printed as.


class Found(NamedTuple):
    start: int
    end: int
    day: date


class DateReader:
    """`region` decides whether 03/04/2021 is in March. With none, that is no date in English.

    A template writes dates in the language that it declares, its `label`, whatever the text's is.
    """

    def __init__(self, language: str | None, region: str | None, label: str | None = None) -> None:
        if language in (None, "en"):
            language = label
        self._months = _month_names("en") | _month_names(label or "en")
        self._months |= _month_names(language or "en")
        self._is_day_first: bool | None = language not in (None, "en") or region != "us"
        if language in (None, "en") and not region:
            self._is_day_first = None

    def read(self, value: str) -> date | None:
        """The date in a value that is meant for machines."""
        if compact := _COMPACT.fullmatch(value.lower()):
            return self._date(compact)
        return next((found.day for found in self.find(value[:100])), None)

    def find(self, text: str) -> Iterator[Found]:
        """The dates from left to right. Positions are those of `fold(text)`."""
        text, end = fold(text), 0
        matches = (m for form in (_YEAR_FIRST, _YEAR_LAST, *_NAMED) for m in form.finditer(text))
        for match in sorted(matches, key=lambda match: match.start()):
            if match.start() >= end and (day := self._date(match)):
                end = match.end()
                yield Found(match.start(), end, day)

    def _date(self, match: re.Match[str]) -> date | None:
        parts = match.groupdict()
        year, day = int(parts["year"]), int(parts["day"])
        month = self._months.get(_key(parts["name"]), 0) if "name" in parts else int(parts["month"])
        if parts.get("mark") in ("/", "-") and day != month:
            if month <= 12 and day <= 12 and self._is_day_first is None:
                return None
            if month > 12 or (day <= 12 and not self._is_day_first):
                day, month = month, day
        year -= _BUDDHIST_ERA * (year > 2500)
        with suppress(ValueError):
            return date(year, month, day) if year in _YEARS else None
        return None


def fold(text: str) -> str:
    """In lower case, with ASCII digits, and with the months of Thai, as in "ม.ค.", free of dots."""
    text = unicodedata.normalize("NFC", text).lower().replace("\u200f", "").replace("\u200e", "")
    text = re.sub(r"[^\D0-9]", lambda digit: str(int(digit[0])), text)
    return re.sub(r"(?<=[\u0e00-\u0e7f])\.", "", text)


def _key(name: str) -> str:
    """Without accents, which pages often leave out."""
    letters = unicodedata.normalize("NFKD", fold(name).replace("ı", "i"))
    return "".join(each for each in letters if not unicodedata.combining(each) and each != ".")


@lru_cache(maxsize=64)
def _month_names(language: str) -> dict[str, int]:
    try:
        months = Locale.parse(language).months
    except (UnknownLocaleError, ValueError):
        return {}
    names = {"sept": 9, "janner": 1, "setiembre": 9}  # usual, but not in CLDR's main lists
    for context, width in product(("format", "stand-alone"), ("abbreviated", "wide")):
        for number, name in months[context][width].items():
            key = _key(re.sub(r"^(?:de |d’)", "", name))
            names[key] = number
    # Three letters abbreviate a month in most languages, where no two begin alike.
    for key, number in list(names.items()):
        if all(other == number for name, other in names.items() if name[:3] == key[:3]):
            names.setdefault(key[:3], number)
    return names
