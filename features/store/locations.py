"""Where a store is: naming it without its password, and keeping outputs away from it."""

import os
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from sitevec.features.base.errors import InputError

_LOGIN = re.compile(r"(?<=://)([^:/@]*):(.*)@", re.DOTALL)
_PARAMETER = re.compile(r"(?<=[?&])\w*password=([^&]*)&?", re.IGNORECASE)
# libpq's other form of an address, "host=... password=...", would pass for a file's name.
_KEYWORDS = re.compile(
    r"(^|[\s;])\w*password\s*=|^\s*(host|dbname|user)\s*=\s*\S+\s+\w+\s*=", re.IGNORECASE
)

Name = str | os.PathLike[str]

_COMPANION = re.compile(r"-(wal|shm|journal|\w+-lock)$")
# Any SQLite file counts: a new store's mark may not have left its write-ahead log yet.
_SQLITE_START = b"SQLite format 3\0"


def store_location(given: str | os.PathLike[str] | None = None) -> str:
    location = os.fspath(given or os.environ.get("SITEVEC_STORE") or "sitevec.db")
    if not is_postgres(location) and _KEYWORDS.search(location):
        raise InputError(
            "a store is a file's path or a URL, not a list of keywords:"
            " write it as postgresql://USER:PASSWORD@HOST/DATABASE"
        )
    return location


def absolute_location(given: str | None) -> str:
    """The location as a process with another working folder needs it."""
    location = store_location(given)
    return location if is_postgres(location) else str(Path(location).expanduser().absolute())


def is_postgres(location: str) -> bool:
    return location.startswith(("postgresql://", "postgres://"))


def without_password(location: str) -> str:
    return _LOGIN.sub(r"\1@", _PARAMETER.sub("", location)).rstrip("?&")


def passwords_in(location: str) -> list[str]:
    """The passwords, and their pieces, which is what a parser makes of an unescaped one."""
    login = _LOGIN.search(_PARAMETER.sub("", location))
    passwords = [*_PARAMETER.findall(location), *([login[2]] if login else [])]
    return [piece for password in passwords for piece in re.split("[/@?]", password) if piece]


def protect(
    outputs: Iterable[Name | None], store: str | None = None, inputs: Iterable[Name | None] = ()
) -> None:
    """Refuse an output that is part of any store, or an input. `store` need not exist yet."""
    read = [real_path(each) for each in inputs if each]
    for output in filter(None, outputs):
        path = real_path(output)
        for main in (path, real_path(_COMPANION.sub("", str(path)))):
            if (store and _is_same(main, real_path(store))) or _is_sqlite(main):
                raise InputError(f"{output} is a store or a part of one: write to another file")
        if any(_is_same(path, each) and each.is_file() for each in read):
            raise InputError(f"{output} is this command's input: write to another file")


def real_path(name: Name) -> Path:
    """Unlike Path's own methods, this takes a loop of links or an unknown user's ~ as it is."""
    return Path(os.path.realpath(os.path.expanduser(name)))  # noqa: PTH111


def _is_same(one: Path, other: Path) -> bool:
    try:
        return one.samefile(other)
    except OSError:
        return one == other


def _is_sqlite(path: Path) -> bool:
    with suppress(OSError):
        # Reading a pipe would wait, and take its bytes.
        if path.is_file():
            with path.open("rb") as file:
                return file.read(len(_SQLITE_START)) == _SQLITE_START
    return False
