"""What the report says about the crawls: runs, failures, vocabulary, noise and harvest."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from sitevec.features.analysis.report.charts import Curve, curve
from sitevec.features.store.changes import change_counts
from sitevec.features.store.database import Database
from sitevec.features.store.pages import Change
from sitevec.features.store.runs import Run, all_runs, find_run
from sitevec.features.store.vectors import unpack


@dataclass(frozen=True)
class RunLine:
    run: Run
    changes: Counter[Change]
    failed: int


@dataclass(frozen=True)
class Cause:
    name: str
    latest: int  # URLs in the latest run
    total: int
    example: str


@dataclass(frozen=True)
class Stripping:
    share: float  # of all visible characters
    histogram: list[int]  # pages by their own share, in steps of 5%


@dataclass(frozen=True)
class Harvest:
    run: Run
    rate: float
    curve: Curve


def run_lines(db: Database) -> list[RunLine]:
    """The latest comes first."""
    changes = change_counts(db)
    sql = "SELECT run, sum(urls) FROM tallies WHERE outcome = 'failed' GROUP BY run"
    failed = {run: int(urls) for run, urls in db.rows(sql)}
    return [
        RunLine(run, changes.get(run.id, Counter()), failed.get(run.id, 0))
        for run in reversed(all_runs(db))
    ]


def causes(db: Database, outcome: str) -> list[Cause]:
    """Why URLs ended one way. The commonest cause of the latest run comes first."""
    latest_run = find_run(db, None).id
    totals: Counter[str] = Counter()
    latest, examples = {}, {}
    for run, cause, urls, example in db.rows(
        "SELECT run, cause, urls, example FROM tallies WHERE outcome = ? AND urls > 0 ORDER BY run",
        outcome,
    ):
        totals[cause] += urls
        latest[cause] = urls if run == latest_run else 0
        examples[cause] = example
    found = [Cause(name, latest[name], total, examples[name]) for name, total in totals.items()]
    return sorted(found, key=lambda cause: (-cause.latest, -cause.total, cause.name))


def vocabulary_growth(db: Database) -> Curve:
    """Ids rise in commit order, so the highest one so far tells the vocabulary's size."""
    vectors = db.stream("SELECT vector FROM versions ORDER BY id")
    sizes = [int(ids[-1]) + 1 if len(ids := unpack(blob)[0]) else 0 for (blob,) in vectors]
    return curve(np.maximum.accumulate(sizes))


def stripping(db: Database) -> Stripping:
    rows = db.rows(
        "SELECT stripped_length, kept_length + stripped_length FROM versions"
        " WHERE until_run IS NULL AND outside = 0 AND kept_length + stripped_length > 0"
    )
    stripped, lengths = np.array(rows, float).reshape(-1, 2).T
    histogram, _ = np.histogram(stripped / lengths, bins=20, range=(0, 1))
    return Stripping(float(stripped.sum() / max(lengths.sum(), 1)), histogram.tolist())


def harvest(db: Database) -> Harvest | None:
    """The mean relevance so far, along the latest focused run."""
    run = db.value("SELECT max(run) FROM ratings WHERE run IN (SELECT id FROM runs)")
    if run is None:
        return None
    rows = db.rows("SELECT relevance FROM ratings WHERE run = ? ORDER BY id", run)
    rates = np.cumsum(rows) / np.arange(1, len(rows) + 1)
    return Harvest(find_run(db, run), float(rates[-1]), curve(rates, top=1))
