"""Where a store is, and how to name it without giving its password away."""

import os
import re
from pathlib import Path

_LOGIN = re.compile(r"(?<=://)([^:/@]*):(.*)@", re.DOTALL)
_PARAMETER = re.compile(r"(?<=[?&])\w*password=([^&]*)&?", re.IGNORECASE)


def store_location(given: str | os.PathLike[str] | None = None) -> str:
    return os.fspath(given or os.environ.get("SITEVEC_STORE") or "sitevec.db")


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
