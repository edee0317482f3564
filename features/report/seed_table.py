"""The lines of the latest list of seeds, for the report's table of them."""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from markupsafe import Markup

from sitevec.features.base.scratch import DiskList
from sitevec.features.listings import Record
from sitevec.features.listings.seeds import SeedOutcome, list_seeds
from sitevec.features.report.legend import LabelIndex
from sitevec.features.report.script_data import clip, size_of, to_json
from sitevec.features.store.database import Database
from sitevec.features.store.origins import last_run_with_list

SEED_BYTES = 32_000_000


@dataclass(frozen=True)
class SeedTable:
    outcomes: Counter[str]
    held: int
    rows: Markup  # JSON


def latest_seeds(db: Database) -> tuple[int, Sequence[Record]]:
    """The latest run that had a list, and its lines. They are read twice, and wait on disk."""
    if (run := last_run_with_list(db)) is None:
        return 0, []
    rows = ((json.dumps(record),) for record in list_seeds(db, run).records)
    return run, DiskList(rows, lambda row: json.loads(*row))


def make_seed_table(seeds: Sequence[Record], labels: LabelIndex) -> SeedTable | None:
    """None where it would say nothing: with no list, or with one seed that was stored."""
    outcomes: Counter[str] = Counter()
    living: list[str] = []
    others: list[str] = []
    for seed in seeds:
        outcomes[seed["outcome"]] += 1
        (living if seed["outcome"] == SeedOutcome.STORED else others).append(_row(seed, labels))
    if not others and len(living) < 2:
        return None
    rows, size = [], 0
    for row in others + living:
        if (size := size + size_of(row)) > SEED_BYTES:
            break
        rows.append(row)
    return SeedTable(outcomes, len(rows), Markup(f"[{','.join(rows)}]"))


def _row(seed: Record, labels: LabelIndex) -> str:
    own, day = seed["labels"], (seed["last_seen"] or "")[:10]
    where = seed["line"], clip(seed["cell"]), seed["url"] or seed["seed"]
    how = seed["outcome"], clip(seed["cause"] or ""), seed["pages"], day
    return to_json([*where, *how, labels.numbers(own), labels.texts(own)])
