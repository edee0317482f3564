"""Opening a store, and bringing its format up to date through the numbered files in schema/."""

import os
from collections import defaultdict
from importlib import resources

from sitevec.features.base.errors import InputError, StoreError, import_extra
from sitevec.features.store.database import Database, StoreUnavailable
from sitevec.features.store.locations import is_postgres, store_location, without_password
from sitevec.features.store.postings import write_segments
from sitevec.features.store.sqlite import SQLite
from sitevec.features.upgrades.steps import upgrade_to_format_3


def open_database(
    location: str | os.PathLike[str] | None = None, *, create: bool = False, write: bool = False
) -> Database:
    """Open a store. Anything that is not one, or is from a newer release, is left untouched."""
    db = _connect(store_location(location), create, create or write)
    try:
        scripts = migration_scripts()
        version = db.format_version()
        if version > len(scripts):
            raise StoreError(
                f"{db.name} has format {version}, from a newer release of sitevec; "
                f"this one reads up to format {len(scripts)}, so upgrade it"
            )
        if version == 0 and not create:
            raise StoreError(f"the store {db.name} is empty: crawl first")
        if create or write:
            db.prepare_for_writing()
        if version < len(scripts):
            try:
                with db.writing():
                    migrate(db, scripts)
                    write_segments(db)
            except StoreError as error:
                if create or write or isinstance(error, StoreUnavailable):
                    raise
                db.prepare_for_migration()
                migrate(db, scripts)  # A copy is for one command, so it gets no index.
    except BaseException:
        db.close()
        raise
    return db


def _connect(location: str, create: bool, write: bool) -> Database:
    if is_postgres(location):
        import_extra("psycopg", "postgres", "a PostgreSQL store")
        from sitevec.features.store.postgres import Postgres

        return Postgres(location)
    if "://" in location:
        shown = without_password(location)
        raise InputError(f"a store is a file's path or a postgresql:// URL, not {shown}")
    return SQLite(location, create=create, write=write)


def migration_scripts() -> list[str]:
    """A script for each format: all the files that begin with its number."""
    scripts: dict[str, str] = defaultdict(str)
    folder = resources.files("sitevec.features.store") / "schema"
    for file in sorted(folder.iterdir(), key=lambda file: file.name):
        if file.name.endswith(".sql"):
            scripts[file.name[:4]] += file.read_text("utf-8")
    return list(scripts.values())


def migrate(db: Database, scripts: list[str]) -> None:
    """Apply the scripts that the store lacks, all or none."""
    with db.writing():
        # Read again under the lock: another process may have just migrated.
        version = db.format_version()
        db.set_format_version(version)  # On PostgreSQL this makes the schema.
        for number, script in enumerate(scripts[version:], version + 1):
            sql = "\n".join(line.partition("--")[0] for line in script.splitlines())
            for statement in filter(str.strip, sql.replace("SERIAL_KEY", db.serial_key).split(";")):
                db.execute(statement)
            if number == 3:
                upgrade_to_format_3(db)
            db.set_format_version(number)
