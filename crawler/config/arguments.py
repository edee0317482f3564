"""The `-a NAME=VALUE` arguments of the spiders: their meaning, and their checks."""

import difflib
import re
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field, fields
from enum import StrEnum
from typing import Any, Self

from sitevec.crawler.web.scope import ScopeKind
from sitevec.features.base.errors import InputError

URL_LISTS = ("seeds", "examples", "counterexamples")
_JOINING = {
    **dict.fromkeys(URL_LISTS, ": put spaces between the URLs, in one pair of quotes"),
    **dict.fromkeys(("allow", "deny"), ": join the patterns with |"),
}


class Revisit(StrEnum):
    ALL = "all"
    DUE = "due"


def _choice(options: type[StrEnum]) -> Callable[[str], StrEnum]:
    def read(text: str) -> StrEnum:
        if text.lower() not in list(options):
            raise ValueError(f"must be one of {', '.join(options)}")
        return options(text.lower())

    return read


def _whole(least: int, most: int = 10**15) -> Callable[[str], int]:
    def read(text: str) -> int:
        if not re.fullmatch(r"[0-9]{1,18}", text) or int(text) < least:
            raise ValueError(f"must be a whole number of {least} or more")
        if int(text) > most:
            raise ValueError(f"must be at most {most}")
        return int(text)

    return read


def _share(text: str) -> float:
    if not re.fullmatch(r"[0-9]*\.?[0-9]+", text) or float(text) > 1:
        raise ValueError("must be a number from 0 to 1")
    return float(text)


def _pattern(text: str) -> str:
    try:
        re.compile(text)
    except (re.error, OverflowError, RecursionError) as error:
        raise ValueError(f"must be a regular expression ({error})") from None
    return text


def _switch(text: str) -> bool:
    if text.lower() not in ("true", "false", "1", "0", "yes", "no"):
        raise ValueError("must be true or false")
    return text.lower() in ("true", "1", "yes")


def _switch_or_auto(text: str) -> bool | str:
    try:
        return "auto" if text.lower() == "auto" else _switch(text)
    except ValueError:
        raise ValueError("must be true or false, or auto") from None


def _argument(meaning: str, read: Callable[[str], Any] = str, default: Any = None) -> Any:
    return field(default=default, metadata={"meaning": meaning, "read": read})


@dataclass(frozen=True, repr=False)
class Arguments:
    seeds: str | None = _argument("URLs, or the path of a file of them (required, or examples)")
    source: str | None = _argument("a WARC file, or a folder of them or of saved pages (required)")
    base: str | None = _argument("the URL of that folder, for pages that do not say theirs")
    store: str | None = _argument("SQLite path or postgresql:// URL (default: sitevec.db)")
    scope: ScopeKind = _argument(
        "host (default), path, domain, site or web", _choice(ScopeKind), ScopeKind.HOST
    )
    topic: str | None = _argument("words that say what to look for")
    avoid: str | None = _argument("words that say what not to look for")
    examples: str | None = _argument("pages like those that are wanted, given as seeds are")
    counterexamples: str | None = _argument("pages like those that are not")
    min_relevance: float | None = _argument("end when nothing this promising is left", _share)
    max_pages: int | None = _argument("the most pages in this run", _whole(1))
    max_pages_per_host: int | None = _argument("the most pages from one host", _whole(1))
    max_pages_per_seed: int | None = _argument("the most pages of one seed's site", _whole(1))
    max_depth: int | None = _argument("the most links from a seed", _whole(0, 10**9))
    allow: str | None = _argument("a regular expression that URLs must match", _pattern)
    deny: str | None = _argument("a regular expression that URLs must not match", _pattern)
    revisit: Revisit = _argument(
        "check all known pages (default), or only those due", _choice(Revisit), Revisit.ALL
    )
    accept_losses: bool = _argument(
        "true to remove pages even if a host has lost nearly all", _switch, False
    )
    workers: int = _argument(
        "how many processes (default: 1; for an archive, one a core)", _whole(1, 1024), 1
    )
    dask: str | None = _argument("the address of a Dask scheduler to run the workers on")
    warc: str | None = _argument("a WARC file to write")
    render: bool | str = _argument(
        "true to run JavaScript, or auto for script shells only", _switch_or_auto, False
    )
    pdf: bool = _argument("true to read PDF too", _switch, False)

    @classmethod
    def parse(cls, given: Mapping[str, Any], accepted: Collection[str]) -> Self:
        readers = {each.name: each.metadata["read"] for each in fields(cls)}
        values = {}
        for name, value in given.items():
            # scrapyd sends `_job`.
            if name.startswith("_") or value is None:
                continue
            if name not in accepted:
                raise InputError(f"unknown argument {name!r}{suggestion(name, accepted)}")
            text = " ".join(value) if isinstance(value, list | tuple) else str(value)
            if not text.strip():
                raise InputError(f"the argument {name} is empty")
            try:
                values[name] = readers[name](text if name in ("allow", "deny") else text.strip())
            except ValueError as error:
                raise InputError(f"{name} {error}, not {text!r}") from None
        for name in ("avoid", "min_relevance"):
            if name in values and not cls(**values).is_focused:
                raise InputError(f'{name} needs a topic: add -a topic="a few words", or examples')
        if "max_pages_per_seed" in values and values.get("revisit") is Revisit.DUE:
            raise InputError("max_pages_per_seed checks the same pages each time: drop revisit=due")
        return cls(**values)

    @property
    def is_focused(self) -> bool:
        return bool(self.topic or self.examples or self.counterexamples)

    @property
    def labelled_urls(self) -> list[list[str]]:
        """A run's examples and its counter-examples, or nothing if it has neither."""
        urls = [sorted((each or "").split()) for each in (self.examples, self.counterexamples)]
        return urls if any(urls) else []

    def storable(self) -> dict[str, Any]:
        """What differs from the defaults, but for those arguments that may hold a password."""
        given = (f.name for f in fields(self) if getattr(self, f.name) != f.default)
        return {n: getattr(self, n) for n in given if n not in ("seeds", "store", "dask")}


SITE_ARGUMENTS = tuple(f.name for f in fields(Arguments) if f.name not in ("source", "base"))
ARCHIVE_ARGUMENTS = (
    "source",
    "base",
    "store",
    "max_pages",
    "allow",
    "deny",
    "workers",
    "dask",
    "pdf",
)


def named_once(pairs: Iterable[str]) -> dict[str, str]:
    """The `NAME=VALUE` of each `-a`. Scrapy would keep only the last of a repeated name."""
    given: dict[str, str] = {}
    for pair in pairs:
        name, equals, value = pair.partition("=")
        if not equals:
            raise InputError(f"write -a NAME=VALUE, not -a {pair}")
        if given.setdefault(name, value) != value:
            raise InputError(f"-a {name} is given twice{_JOINING.get(name, '')}")
    return given


def describe(names: Collection[str]) -> str:
    meanings = {each.name: each.metadata["meaning"] for each in fields(Arguments)}
    return "\n".join(f"  {name:<20}{meanings[name]}" for name in names)


def suggestion(name: str, known: Collection[str]) -> str:
    nearest = difflib.get_close_matches(name, list(known), n=1, cutoff=0.5)
    return f"; did you mean {nearest[0]!r}?" if nearest else f"; known: {', '.join(known)}"
