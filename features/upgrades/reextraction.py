"""Rebuilding vectors from stored HTML. The new ones replace the old all at once, at the end."""

import json
from collections.abc import Callable, Mapping

from sitevec.features.base.errors import InputError, StoreError
from sitevec.features.base.urls import fingerprint
from sitevec.features.changes.recording import content_hash
from sitevec.features.extraction import Extraction
from sitevec.features.extraction.recipe import Recipe
from sitevec.features.groups import Terms
from sitevec.features.page.document import Page
from sitevec.features.store.compression import compress
from sitevec.features.store.database import Database
from sitevec.features.store.history import Part, read, shrink
from sitevec.features.store.postings import clear_index
from sitevec.features.store.runs import adopt_recipe, count_terms, current_recipe_id, stored_recipe
from sitevec.features.store.vocabulary import Vocabulary

_BATCH = 32
_WITH_HTML = "FROM versions JOIN bodies ON bodies.id = body WHERE html IS NOT NULL"
_COLUMNS = ("title", "language", "gist", "kept_length", "stripped_length", "vector")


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


def reextract(db: Database, recipe: Recipe, advance: Callable[[int], object] = int) -> int:
    """Rebuild every version that has HTML, going on from where an interrupted try stopped.

    Versions without HTML keep their old recipe, so the next crawl downloads their pages again.
    Returns how many versions were rebuilt; `advance` is told of each batch.
    """
    settings = fingerprint(json.dumps(recipe.to_dict()))
    with db.writing():
        db.execute("DELETE FROM reextracted WHERE settings <> ?", settings)
    last, done = db.rows("SELECT coalesce(max(version), 0), count(*) FROM reextracted")[0]
    advance(done)
    vocabulary = Vocabulary(db)
    while rows := db.rows(
        f"SELECT versions.id, url, content_type {_WITH_HTML} AND versions.id > ?"
        f" ORDER BY versions.id LIMIT {_BATCH}",
        last,
    ):
        html = read(db, Part.HTML, (version for version, _, _ in rows))
        made = [_extract(recipe, url, kind, html[version]) for version, url, kind in rows]
        with db.writing():
            vectors = vocabulary.vectors([groups for _, groups in made])
            db.execute_many(
                f"INSERT INTO reextracted (version, settings, text, {', '.join(_COLUMNS)})"
                f" VALUES (?, ?, ?{', ?' * len(_COLUMNS)})",
                [
                    (row[0], settings, *facts, vector)
                    for row, (facts, _), vector in zip(rows, made, vectors, strict=True)
                ],
            )
        last = rows[-1][0]
        advance(len(rows))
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


def _extract(
    recipe: Recipe, url: str, content_type: str, html: bytes
) -> tuple[tuple[object, ...], Mapping[str, Terms]]:
    try:
        extraction = Extraction(Page(html, url, content_type), recipe)
        features = extraction.run()
    except Exception as error:
        raise StoreError(f"nothing was changed: extraction fails on {url}: {error}") from None
    lengths = len(features.text), extraction.stripped_length
    facts = features.title, features.language, content_hash(extraction), *lengths
    return (compress(features.text.encode()), *facts), features.groups
