"""A URL's shape: which of its parts a program may vary, and so which URLs are of one kind."""

import re
from collections import Counter
from urllib.parse import unquote

from sitevec.features.base.urls import canonical, fingerprint

TOKEN = re.compile(r"(?<![0-9a-zA-Z])(?=[a-zA-Z]*+\d)[0-9a-zA-Z]{12,}")  # such as a session id
INTEGER = re.compile(r"-?\d+")
_DIGITS = re.compile(r"\d+")
_VALUE = re.compile(r"=[^&;]*")
_WORD = re.compile(r"[a-z]{1,12}")
_SEPARATOR = re.compile(r"[/:]|[?&][^=&]*=?")
_DATE = re.compile(
    r"(?<![0-9a-z])((?:19|20)\d\d)(?:[-/_.]w?[01]?\d(?!\d)|[01]\d(?:[0-3]\d)?(?![0-9a-z])|[-/]w\d)"
    r"|[?&;](?:y|yr|year)=(\d{4})\b"
    r"|[?&;](?:month|week|day|date)=|\b(?:cal|calendars?|calendrier|calendario|kalender)\b.*\d",
    re.IGNORECASE,
)


class URLShape:
    __slots__ = ("host", "rest", "url")

    def __init__(self, url: str) -> None:
        self.url = url
        self.host, self.rest = url.split("/", 3)[2:]  # the rest is the path and the query

    def series(self) -> str:
        """The URL without its numbers, tokens and query values."""
        return f"{self.host}/{INTEGER.sub('0', TOKEN.sub('*', _VALUE.sub('=', self.rest)))}"

    def patterns(self) -> tuple[list[int], list[int]]:
        """The keys of those that keep the path and vary the query, and of those that vary both."""
        path, _, query = canonical(self.url).partition("?")
        folder, _, name = path.split("/", 3)[3].rstrip("/").rpartition("/")
        pairs = [pair.partition("=") for pair in query.split("&") if pair]
        names = "&".join(name for name, _, _ in pairs)
        # A value that is a word often says what to do with the page: view, edit or print it.
        verbs = (f"{name}={value}" for name, _, value in pairs if _WORD.fullmatch(value))
        narrow = [f"{path}?{names} {verb}" for verb in ("", *verbs)] if query else []
        wide = [f"{self.host}/{_DIGITS.sub('0', folder)}/*?{names}"]
        if folder and _WORD.fullmatch(name):
            wide.append(f"{self.host}/*/{name}?{names}")
        return list(map(fingerprint, narrow)), list(map(fingerprint, wide))

    def numbers(self) -> set[str]:
        return set(INTEGER.findall(self.rest))

    def year(self) -> int | None:
        """None if the URL has no date, and 0 if its date names no year."""
        date = _DATE.search(self.rest)
        return int(date[1] or date[2] or 0) if date else None

    def is_dated(self, numbers: set[str]) -> bool:
        """Whether it has a date, or all of a calendar page's numbers, as a link to print it has."""
        rest = unquote(self.rest)
        return bool(_DATE.search(rest)) or numbers <= set(INTEGER.findall(rest))

    def parts(self) -> set[str]:
        """The segments of the path and the values of the query."""
        return _parts(self.rest)

    def names(self) -> set[str]:
        """The parts that tell a page from the others in its folder."""
        path, mark, query = self.rest.partition("?")
        return _parts(f"{path.rstrip('/').rpartition('/')[2]}{mark}{query}")


def _parts(text: str) -> set[str]:
    text = unquote(text.replace("+", "_")).replace(" ", "_")
    return {part.removesuffix(".html") for part in _SEPARATOR.split(text)} - {""}


def most_repeats(url: str) -> int:
    """How often the commonest segment of the path occurs."""
    segments = url.partition("?")[0].split("/")[3:]
    if len(set(segments)) == len(segments):
        return 1
    # Numbers repeat by chance, as in /2001/01/01/01/.
    counts = Counter(segments)
    return max(count - 2 * segment.isdigit() for segment, count in counts.items())


def without_tokens(url: str) -> str:
    path, _, query = url.partition("?")
    return f"{path.partition(';')[0]}?{TOKEN.sub('*', query)}"
