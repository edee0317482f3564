"""Rebuilding vectors from stored HTML. The new ones replace the old all at once, at the end."""

import json
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, suppress
from functools import partial
from typing import NamedTuple

from sitevec.features.base.errors import InputError, StoreError
from sitevec.features.base.processes import map_in_processes, workers_for
from sitevec.features.base.urls import fingerprint
from sitevec.features.changes.recording import content_hash
from sitevec.features.extraction import Extraction, judge_together, within_one_batch
from sitevec.features.extraction.recipe import Recipe
from sitevec.features.groups import Terms
from sitevec.features.page.document import Page
from sitevec.features.store.compression import compress
from sitevec.features.store.database import Database, Row
from sitevec.features.store.history import Part, read, shrink
from sitevec.features.store.pages import version_count
from sitevec.features.store.postings import clear_index
from sitevec.features.store.runs import adopt_recipe, count_terms, current_recipe_id, stored_recipe
from sitevec.features.store.vocabulary import Vocabulary

_BATCH = 32
_WITH_HTML = "FROM versions JOIN bodies ON bodies.id = body WHERE html IS NOT NULL"
_COLUMNS = ("title", "language", "gist", "kept_length", "stripped_length", "vector")

_Rebuilt = tuple[Row, Mapping[str, Terms]]  # a row of `reextracted`, and the terms of its vector


class _Version(NamedTuple):
    id: int
    url: str
    content_type: str
    html: bytes

    def parse(self, recipe: Recipe) -> Extraction:
        return Extraction(Page(self.html, self.url, self.content_type), recipe)


def settle_recipe(db: Database, recipe: Recipe, tell: Callable[[str], None]) -> None:
    """Make sure that vectors made by `recipe` may join the store's. Needs the run lock."""
    stored = stored_recipe(db)
    if stored is None or not db.rows("SELECT 1 FROM versions LIMIT 1"):
        with db.writing():
            adopt_recipe(db, recipe)
        return
    _refuse_newer(db, stored, recipe)
    if differences := stored.differences(recipe):
        raise InputError(
            f"{db.name} was extracted with {'; '.join(differences)}: crawl with its settings,"
            " or run `reextract` with the new ones first"
        )
    if stored.version < recipe.version:
        tell("This release extracts features differently, so the stored pages are extracted again.")
        reextract(db, recipe)
    elif db.rows("SELECT 1 FROM reextracted LIMIT 1"):
        # A crawl may replace the HTML that an interrupted reextract had already read.
        with db.writing():
            db.execute("DELETE FROM reextracted")


def check_reextractable(db: Database, recipe: Recipe) -> None:
    stored = stored_recipe(db)
    if stored is None or not db.rows("SELECT 1 FROM versions LIMIT 1"):
        raise StoreError(f"the store {db.name} is empty: crawl first")
    _refuse_newer(db, stored, recipe)
    if lacking := db.value(
        "SELECT count(*) FROM versions JOIN bodies ON bodies.id = body"
        " WHERE html IS NULL AND until_run IS NULL"
    ):
        raise StoreError(
            f"{db.name} has no HTML for {lacking:,} of its pages (SITEVEC_KEEP_HTML was off):"
            " crawl into a new store with the new settings"
        )


def _refuse_newer(db: Database, stored: Recipe, recipe: Recipe) -> None:
    if stored.version > recipe.version:
        raise StoreError(f"{db.name} was extracted by a newer release of sitevec: upgrade this one")


def reextract(
    db: Database, recipe: Recipe, advance: Callable[[int], object] = int, workers: int | None = None
) -> int:
    """Rebuild every version that has HTML, going on from where an interrupted try stopped.

    Versions without HTML keep their old recipe, so the next crawl downloads their pages again.
    Returns how many versions were rebuilt; `advance` is told of each batch. Batches are stored in
    order, so even the ids of new terms do not depend on the number of `workers`.
    """
    settings = fingerprint(json.dumps(recipe.to_dict()))
    with db.writing():
        db.execute("DELETE FROM reextracted WHERE settings <> ?", settings)
    last, done = db.rows("SELECT coalesce(max(version), 0), count(*) FROM reextracted")[0]
    advance(done)
    vocabulary = Vocabulary(db)
    workers = workers or workers_for(version_count(db) - done)
    batches = map_in_processes(partial(_extract, recipe), _batches(db, last), workers)
    with closing(batches):
        for made in batches:
            with db.writing():
                vectors = vocabulary.vectors([groups for _, groups in made])
                db.execute_many(
                    f"INSERT INTO reextracted (settings, version, text, {', '.join(_COLUMNS)})"
                    f" VALUES (?, ?, ?{', ?' * len(_COLUMNS)})",
                    [(settings, *row, v) for (row, _), v in zip(made, vectors, strict=True)],
                )
            advance(len(made))
    with db.writing():
        assignments = ", ".join(f"{column} = new.{column}" for column in _COLUMNS)
        sql = f"UPDATE versions SET recipe = ?, {assignments} FROM reextracted new"
        # Under the same recipe, versions without HTML are as good as those that are rebuilt.
        is_same = stored_recipe(db) == recipe
        recipe_id = current_recipe_id(db) if is_same else adopt_recipe(db, recipe)
        rebuilt = db.execute(f"{sql} WHERE new.version = id", recipe_id)
        db.execute(
            "UPDATE bodies SET text = new.text FROM reextracted new"
            " JOIN versions ON versions.id = new.version WHERE bodies.id = body"
        )
        db.execute("DELETE FROM reextracted")
        shrink(db, parts=(Part.VECTOR, Part.TEXT))
        count_terms(db)
        clear_index(db)
    return rebuilt


def _batches(db: Database, after: int) -> Iterator[list[_Version]]:
    sql = f"SELECT versions.id, url, content_type {_WITH_HTML} AND versions.id > ?"
    while rows := db.rows(f"{sql} ORDER BY versions.id LIMIT {_BATCH}", after):
        html = read(db, Part.HTML, (version for version, _, _ in rows))
        yield [_Version(version, url, kind, html[version]) for version, url, kind in rows]
        after = rows[-1][0]


def _extract(recipe: Recipe, versions: list[_Version]) -> list[_Rebuilt]:
    waiting, made = deque(versions), list[_Rebuilt]()
    while waiting:
        parsed: dict[int, Extraction] = {}
        # After a failure each page does its own work, so that the error names the one at fault.
        with suppress(Exception):
            for version in within_one_batch(waiting, lambda version: len(version.html)):
                parsed[version.id] = version.parse(recipe)
            judge_together(list(parsed.values()))
        for version in [waiting.popleft() for _ in range(len(parsed) or 1)]:
            made.append(_rebuild(recipe, version, parsed.get(version.id)))
    return made


def _rebuild(recipe: Recipe, version: _Version, extraction: Extraction | None) -> _Rebuilt:
    try:
        extraction = extraction or version.parse(recipe)
        features = extraction.run()
    except Exception as error:
        cause = f"extraction fails on {version.url}: {error}"
        raise StoreError(f"nothing was changed: {cause}") from None
    lengths = len(features.text), extraction.stripped_length
    facts = features.title, features.language, content_hash(extraction), *lengths
    return (version.id, compress(features.text.encode()), *facts), features.groups
