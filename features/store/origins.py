"""The seed that each page descends from, and that seed's labels, as of any run."""

import json
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from sitevec.features.base.urls import url_key
from sitevec.features.store.database import Database


class Origin(NamedTuple):
    seed: str | None
    labels: Mapping[str, str]


UNKNOWN = Origin(None, {})


def record_seeds(db: Database, run: int, seeds: Mapping[str, Mapping[str, str]]) -> None:
    """`seeds` maps URLs to labels. A bare list of URLs leaves earlier labels as they are."""
    keys = {url: url_key(url) for url in seeds}
    sql = "SELECT seed, labels FROM labels WHERE seed IN (...) ORDER BY run"
    earlier = db.mapping(sql, keys.values())
    rows = []
    for url, labels in seeds.items():
        text, before = json.dumps(labels), earlier.get(keys[url])
        if before is None or (labels and text != before):
            rows.append((keys[url], run, url, text))
    db.execute_many(
        "INSERT INTO labels (seed, run, url, labels) VALUES (?, ?, ?, ?)"
        " ON CONFLICT (seed, run) DO UPDATE SET labels = excluded.labels",
        rows,
    )


def record_origins(db: Database, run: int, seeds: Mapping[int, int]) -> None:
    """`seeds` maps the keys of pages to those of their seeds."""
    earlier = seed_keys(db, seeds)
    db.execute_many(
        "INSERT INTO origins (page, run, seed) VALUES (?, ?, ?)"
        " ON CONFLICT (page, run) DO UPDATE SET seed = excluded.seed",
        [(page, run, seed) for page, seed in seeds.items() if earlier.get(page) != seed],
    )


def seed_keys(db: Database, pages: Iterable[int]) -> dict[int, int]:
    """The key of the latest seed of each of these pages that has one."""
    return db.mapping("SELECT page, seed FROM origins WHERE page IN (...) ORDER BY run", pages)


def origins_after(db: Database, run: int, pages: Sequence[int]) -> list[Origin]:
    """For each page key. Pages of an archive, or stored by release 1, have none."""
    sql = "SELECT page, seed FROM origins WHERE run <= ? AND page IN (...) ORDER BY run"
    seed_of: dict[int, int] = dict(db.among(sql, pages, run))
    sql = "SELECT seed, url, labels FROM labels WHERE run <= ? AND seed IN (...) ORDER BY run"
    rows = db.among(sql, set(seed_of.values()), run)
    seeds = {seed: Origin(url, json.loads(labels)) for seed, url, labels in rows}
    return [seeds.get(seed_of.get(page), UNKNOWN) for page in pages]


def has_several_seeds(db: Database, run: int) -> bool:
    """Whether the runs up to this one had more than one seed between them."""
    return len(db.rows("SELECT DISTINCT seed FROM labels WHERE run <= ? LIMIT 2", run)) > 1


def forget_origins(db: Database, oldest: int) -> None:
    """Drop what no run from `oldest` on can show."""
    for table, key in (("origins", "page"), ("labels", "seed")):
        db.execute(
            f"DELETE FROM {table} WHERE EXISTS (SELECT 1 FROM {table} later WHERE"
            f" later.{key} = {table}.{key} AND later.run > {table}.run AND later.run <= ?)",
            oldest,
        )
