"""Whether all of a run's first URLs are queued."""

from sitevec.features.store.database import Database


def is_seeded(db: Database, run_id: int) -> bool:
    return bool(db.value("SELECT seeded FROM runs WHERE id = ?", run_id))


def set_seeded(db: Database, run_id: int, seeded: bool) -> None:
    db.execute("UPDATE runs SET seeded = ? WHERE id = ?", int(seeded), run_id)
