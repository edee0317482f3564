"""The tables `quarantine`, `probes` and `page_hashes`: the evidence about stand-ins."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from enum import IntEnum
from typing import Any, NamedTuple

from sitevec.crawler.frontier.leases import Lease
from sitevec.crawler.frontier.outcomes import Reply
from sitevec.crawler.web.stand_ins.marks import StandIn
from sitevec.crawler.web.stand_ins.probes import Probe
from sitevec.crawler.web.stand_ins.signs import Signs
from sitevec.crawler.web.stand_ins.verdict import Answer
from sitevec.features.store.compression import compress, decompress
from sitevec.features.store.database import Database

_WORDS_KEPT = 300  # Only short pages are compared by their words.


class State(IntEnum):
    AWAITS_PROBE = 0  # A host that knows how to say "not found" clears it for the time being.
    AWAITS_VERDICT = 1
    RELEASED = 2  # but still to be judged with the others
    JUDGED = 3


class PageHashes(NamedTuple):
    key: int
    place: int
    text: int
    whole: int


def hashes_with(db: Database, texts: Iterable[int]) -> list[PageHashes]:
    sql = "SELECT key, place, text, whole FROM page_hashes WHERE text IN (...)"
    return [PageHashes(*row) for row in db.among(sql, texts)]


def save_hashes(db: Database, hashes: Sequence[PageHashes]) -> None:
    sql = "INSERT INTO page_hashes VALUES (?, ?, ?, ?) ON CONFLICT (key) DO UPDATE"
    db.execute_many(f"{sql} SET text = excluded.text, whole = excluded.whole", hashes)


def delete_hashes(db: Database, keys: Iterable[int]) -> None:
    db.execute_many("DELETE FROM page_hashes WHERE key = ?", [(key,) for key in keys])


def add(
    db: Database, lease: Lease, answer: Answer, signs: Signs, reply: Reply, state: State
) -> None:
    evidence = json.dumps([asdict(answer), _packed(signs)])
    details = json.dumps([reply.headers, reply.fetched_at, reply.network])
    sql = "INSERT INTO quarantine VALUES (?, ?, ?, ?, ?, ?)"
    db.execute(sql, lease.key, lease.host, int(state), evidence, details, compress(reply.body))


def reply_of(db: Database, key: int) -> Reply | None:
    row = db.row("SELECT reply, body FROM quarantine WHERE key = ?", key)
    return Reply(decompress(row[1]), *json.loads(row[0])) if row else None


def hosts_to_judge(db: Database, among: Iterable[str] | None = None) -> list[str]:
    waiting = f"SELECT 1 FROM quarantine WHERE host = name AND state < {State.JUDGED}"
    sql = f"SELECT name FROM hosts WHERE EXISTS ({waiting})"
    rows = db.rows(sql) if among is None else db.among(f"{sql} AND name IN (...)", among)
    return sorted(name for (name,) in rows)


def evidence_on(db: Database, host: str) -> list[tuple[Answer, Signs]]:
    """That of replies which are judged already counts too."""
    rows = db.rows("SELECT evidence FROM quarantine WHERE host = ? ORDER BY key", host)
    return [(Answer(**a), _unpacked(signs)) for a, signs in (json.loads(row[0]) for row in rows)]


def advance(db: Database, host: str, up_to: State, to: State) -> set[int]:
    """Move on the replies in `up_to` or an earlier state. Returns their keys."""
    sql = f"UPDATE quarantine SET state = {to} WHERE host = ? AND state <= {up_to} RETURNING key"
    return {key for (key,) in db.rows(sql, host)}


def add_probe(db: Database, key: int, host: str, most: int) -> bool:
    """False if it is there already, or the host has had enough."""
    keys = [key for (key,) in db.rows("SELECT key FROM probes WHERE host = ?", host)]
    sql = "INSERT INTO probes VALUES (?, ?, NULL, 0) ON CONFLICT (key) DO NOTHING"
    return key not in keys and len(keys) < most and bool(db.execute(sql, key, host))


def answer_probe(db: Database, key: int, probe: Probe) -> bool:
    """False if no answer was awaited."""
    answer = json.dumps([probe.url, probe.signs and _packed(probe.signs), probe.target])
    sql = "UPDATE probes SET answer = ?, found_nothing = ? WHERE key = ? AND answer IS NULL"
    return bool(db.execute(sql, answer, int(probe.signs is None), key))


def answered_probes(db: Database, host: str) -> list[Probe]:
    rows = db.rows("SELECT answer FROM probes WHERE host = ? AND answer IS NOT NULL", host)
    answers = (json.loads(answer) for (answer,) in rows)
    return [Probe(url, signs and _unpacked(signs), target) for url, signs, target in answers]


def probes_found_nothing(db: Database, host: str) -> bool:
    """Whether all of the host's probes are answered, and none with a page."""
    return not db.rows("SELECT 1 FROM probes WHERE host = ? AND found_nothing = 0", host)


def drop_unanswered_probes(db: Database, host: str) -> list[int]:
    sql = "DELETE FROM probes WHERE host = ? AND answer IS NULL RETURNING key"
    return [key for (key,) in db.rows(sql, host)]


def clear(db: Database) -> None:
    db.execute("DELETE FROM quarantine")
    db.execute("DELETE FROM probes")


def _packed(signs: Signs) -> dict[str, Any]:
    hint = signs.hint and signs.hint.name
    return asdict(signs) | {"words": signs.words[:_WORDS_KEPT], "hint": hint}


def _unpacked(fields: dict[str, Any]) -> Signs:
    hint = fields.pop("hint")
    return Signs(**fields, hint=StandIn[hint] if hint else None)
