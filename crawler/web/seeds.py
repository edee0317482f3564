"""Seeds as people give them: typed, in a list, or in a spreadsheet."""

import re
from dataclasses import replace
from pathlib import Path

from sitevec.features.base.errors import InputError
from sitevec.features.base.urls import url_key
from sitevec.features.spreadsheets.address import Seed, shown, split_addresses, to_seed, unwrap
from sitevec.features.spreadsheets.columns import ListEntry, line_of
from sitevec.features.spreadsheets.table import read_file

__all__ = ["Seed", "distinct_seeds", "read_list", "read_seeds", "typed_seed"]

# Some of these are top-level domains too; with a scheme or "www." they are taken as such.
_FILE_NAME = re.compile(
    r"(?!www\.)[^/:@]*\.(txt|text|csv|tsv|tab|list|lst|urls?|seeds|dat|data|md|json|jsonl|xml|html?"
    r"|ya?ml|xlsx?|ods|docx?|zip|gz|py|new)|(\.\.?|~)?[/\\](?!/).*|[a-z]:\\.*",
    re.IGNORECASE,
)


def read_seeds(argument: str) -> list[Seed]:
    """The seeds in the order given, each page once. Raises InputError, naming what is wrong."""
    return distinct_seeds(read_list(argument))


def read_list(argument: str, name: str = "seeds") -> list[ListEntry]:
    """A file's lines, or one for each address that was typed. Only a file may have bad ones."""
    if path := _existing(argument):
        try:
            return read_file(path)
        except InputError as error:
            raise InputError(f"{name} file {str(path)!r}: {error}") from None
    return _typed(argument, name)


def distinct_seeds(lines: list[ListEntry]) -> list[Seed]:
    distinct: dict[int, Seed] = {}
    for seed in (seed for line in lines for seed in line.seeds):
        first = distinct.setdefault(key := url_key(seed.url), seed)
        if seed.login and not first.login:
            distinct[key] = replace(first, login=seed.login)
    return list(distinct.values())


def _existing(argument: str) -> Path | None:
    try:
        path = Path(unwrap(argument)).expanduser()
        # A folder may be a saved copy of the site that it is named after.
        named_site = path.is_dir() and (not unwrap(argument) or to_seed(argument))
        return path if path.exists() and not named_site else None
    except (OSError, RuntimeError, ValueError):  # Too long for a path, or ~ of an unknown user.
        return None


def _typed(argument: str, name: str) -> list[ListEntry]:
    text = argument.strip()
    if text[1:-1].count(text[:1] or " ") == 0:  # One pair of quotes around them all.
        text = unwrap(text)
    pieces = split_addresses(text)
    if not pieces:
        raise InputError(f"{name} is empty: give URLs, or the path of a file of them")
    lines = []
    for position, piece in enumerate(pieces, 1):
        if (seed := typed_seed(piece)) is None:
            # A space or a comma in a password would put part of it into this piece.
            secret = "@" not in piece and any("@" in later for later in pieces[position:])
            item = f"item {position}" if secret else shown(piece)
            raise InputError(_complaint(piece, f"{name}: {item}"))
        lines.append(line_of(position, piece, [seed], {}))
    return lines


def typed_seed(text: str) -> Seed | None:
    """`example.org/a` and `127.0.0.1:8000` are URLs, and `page.html` is the name of a file."""
    return None if _FILE_NAME.fullmatch(unwrap(text)) else to_seed(text)


def _complaint(piece: str, name: str) -> str:
    if "://" in piece:
        return f"{name} is not a valid http or https URL"
    return f"{name} is no file that exists, and no URL (for a host, put https:// before it)"
