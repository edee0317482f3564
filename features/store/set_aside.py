"""The tables `set_aside` and `accepted`: replies taken for stand-ins, and verdicts overturned."""

from collections.abc import Iterable, Iterator
from dataclasses import astuple, dataclass, fields, replace
from typing import Any

from sitevec.features.base.urls import url_key
from sitevec.features.store.compression import compress, decompress
from sitevec.features.store.database import Database


@dataclass(slots=True)
class SetAside:
    url: str
    cause: str
    title: str
    text: str
    fetched_at: float
    text_hash: int  # by which a later crawl knows the same reply
    # What it takes to make a page of it.
    content_type: str = ""
    html: bytes | None = None
    depth: int = 0
    network: int = 0
    seed: int | None = None


_NAMES = [field.name for field in fields(SetAside)]
_COLUMNS = ", ".join(_NAMES)


def add_set_aside(db: Database, run: int, reply: SetAside) -> None:
    """Only a URL's latest reply can be accepted, so the HTML of earlier ones is dropped."""
    key, packed = url_key(reply.url), dict(zip(_NAMES, astuple(reply), strict=True))
    packed["text"] = compress(reply.text.encode(errors="replace"))
    packed["html"] = compress(reply.html) if reply.html else None
    packed["network"] = int(reply.network)
    withdraw_set_aside(db, run, key)
    db.execute("UPDATE set_aside SET html = NULL WHERE key = ? AND html IS NOT NULL", key)
    sql = f"INSERT INTO set_aside (run, key, {_COLUMNS}) VALUES (?, ?{', ?' * len(_NAMES)})"
    db.execute(sql, run, key, *packed.values())


def withdraw_set_aside(db: Database, run: int, key: int) -> None:
    db.execute("DELETE FROM set_aside WHERE run = ? AND key = ?", run, key)


def count_set_aside(db: Database, run: int) -> int:
    return int(db.value("SELECT count(*) FROM set_aside WHERE run = ?", run))


def set_aside_in(db: Database, run: int) -> Iterator[SetAside]:
    """By URL, and without their HTML. Needs a transaction."""
    sql = f"SELECT {', '.join(_NAMES[: _NAMES.index('html')])} FROM set_aside WHERE run = ?"
    return map(_unpacked, db.stream(f"{sql} ORDER BY url", run))


def whole_reply(db: Database, run: int, url: str) -> SetAside:
    sql = f"SELECT {_COLUMNS} FROM set_aside WHERE run = ? AND key = ?"
    reply = _unpacked(db.rows(sql, run, url_key(url))[0])
    return replace(reply, html=reply.html and decompress(reply.html))


def _unpacked(row: tuple[Any, ...]) -> SetAside:
    url, cause, title, text, *rest = row
    return SetAside(url, cause, title, decompress(text).decode(), *rest)


def carry_over(db: Database, run: int, to: int) -> None:
    """What `accept` leaves alone is still set aside after its run."""
    sql = f"INSERT INTO set_aside (run, key, {_COLUMNS}) SELECT ?, key, {_COLUMNS} FROM set_aside"
    db.execute(f"{sql} WHERE run = ?", to, run)
    db.execute("UPDATE set_aside SET html = NULL WHERE run = ?", run)


def add_accepted(db: Database, reply: SetAside) -> None:
    sql = "INSERT INTO accepted VALUES (?, ?) ON CONFLICT (key) DO UPDATE"
    db.execute(f"{sql} SET text_hash = excluded.text_hash", url_key(reply.url), reply.text_hash)


def accepted_among(db: Database, keys: Iterable[int]) -> dict[int, int]:
    """The hash of the text that was accepted, by key."""
    return db.mapping("SELECT key, text_hash FROM accepted WHERE key IN (...)", keys)
