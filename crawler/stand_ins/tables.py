"""The tables `quarantine`, `probes` and `page_hashes`: the evidence about stand-ins."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from enum import IntEnum
from typing import Any, NamedTuple

from sitevec.crawler.frontier.leases import Reply
from sitevec.crawler.stand_ins.marks import StandIn
from sitevec.crawler.stand_ins.probes import Probe
from sitevec.crawler.stand_ins.signs import Signs
from sitevec.crawler.stand_ins.verdicts import Answer, Replaced
from sitevec.features.store.compression import compress, decompress
from sitevec.features.store.database import Database

_KINDS = ("hint", "proof", "placeholder")


class SuspectState(IntEnum):
    AWAITS_PROBE = 0  # It is released if the host answers the probe with an error, as it should.
    AWAITS_VERDICT = 1
    RELEASED = 2  # but still to be judged with the others
    JUDGED = 3


class PageHashes(NamedTuple):
    key: int
    place: int
    text: int
    whole: int
    extras: int


def hashes_with(db: Database, texts: Iterable[int]) -> list[PageHashes]:
    sql = "SELECT key, place, text, whole, extras FROM page_hashes WHERE text IN (...)"
    return [PageHashes(*row) for row in db.among(sql, texts)]


def save_hashes(db: Database, hashes: Sequence[PageHashes]) -> None:
    sql = "INSERT INTO page_hashes VALUES (?, ?, ?, ?, ?) ON CONFLICT (key) DO UPDATE SET"
    sql += " text = excluded.text, whole = excluded.whole, extras = excluded.extras"
    db.execute_many(sql, hashes)


def with_twins(db: Database, keys: Iterable[int]) -> set[int]:
    """Those of the pages whose text a suspect, a probe or another page has too."""
    twins = " OR ".join(
        f"EXISTS (SELECT 1 FROM {table} twin WHERE twin.text = own.text AND twin.key <> own.key)"
        for table in ("page_hashes", "quarantine", "probes")
    )
    sql = f"SELECT key FROM page_hashes own WHERE ({twins}) AND key IN (...)"
    return {key for (key,) in db.among(sql, keys)}


def delete_hashes(db: Database, keys: Iterable[int]) -> None:
    db.execute_many("DELETE FROM page_hashes WHERE key = ?", [(key,) for key in keys])


def add(db: Database, host: str, answer: Answer, reply: Reply, state: SuspectState) -> None:
    evidence = json.dumps(asdict(answer) | {"signs": _packed(answer.signs)})
    row = answer.key, host, int(state), evidence, json.dumps(reply[1:]), compress(reply.body)
    db.execute("INSERT INTO quarantine VALUES (?, ?, ?, ?, ?, ?, ?)", *row, answer.signs.text)


def reply_of(db: Database, key: int) -> Reply | None:
    row = db.row("SELECT reply, body FROM quarantine WHERE key = ?", key)
    return Reply(decompress(row[1]), *json.loads(row[0])) if row else None


def hosts_to_judge(db: Database, among: Iterable[str] | None = None) -> list[str]:
    waiting = f"host FROM quarantine WHERE state < {SuspectState.JUDGED}"
    if among is None:
        return sorted(host for (host,) in db.rows(f"SELECT DISTINCT {waiting}"))
    found = db.value_of_each(f"SELECT {waiting} AND host = ? LIMIT 1", [(h,) for h in among])
    return sorted(filter(None, found))


def answers(db: Database, host: str) -> list[Answer]:
    """Replies that are judged already count as evidence too."""
    found = []
    for (evidence,) in db.rows("SELECT evidence FROM quarantine WHERE host = ? ORDER BY key", host):
        fields = json.loads(evidence)
        replaced = fields["replaced"] and Replaced(**fields["replaced"])
        found.append(Answer(**fields | {"signs": _unpacked(fields["signs"]), "replaced": replaced}))
    return found


def advance(db: Database, host: str, up_to: SuspectState, to: SuspectState) -> set[int]:
    """Move on the replies in `up_to` or an earlier state. Returns their keys."""
    sql = f"UPDATE quarantine SET state = {to} WHERE host = ? AND state <= {up_to} RETURNING key"
    return {key for (key,) in db.rows(sql, host)}


def add_probe(db: Database, key: int, host: str, most: int) -> bool:
    """False if it is there already, or the host has had enough."""
    keys = [key for (key,) in db.rows("SELECT key FROM probes WHERE host = ?", host)]
    sql = "INSERT INTO probes VALUES (?, ?, NULL, 0, NULL) ON CONFLICT (key) DO NOTHING"
    return key not in keys and len(keys) < most and bool(db.execute(sql, key, host))


def answer_probe(db: Database, key: int, probe: Probe) -> bool:
    """False if no answer was awaited."""
    answer = json.dumps([probe.url, probe.signs and _packed(probe.signs), probe.target])
    sql = "UPDATE probes SET answer = ?, found_nothing = ?, text = ?"
    values = answer, int(probe.signs is None), probe.signs and probe.signs.text
    return bool(db.execute(f"{sql} WHERE key = ? AND answer IS NULL", *values, key))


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
    fields = asdict(signs)
    return fields | {name: fields[name] and fields[name].name for name in _KINDS}


def _unpacked(fields: dict[str, Any]) -> Signs:
    fields |= {name: fields[name] and StandIn[fields[name]] for name in _KINDS}
    return Signs(**fields)
