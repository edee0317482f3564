"""Working out from the stored HTML what format 1 did not keep: main texts and changed passages.

Format 2 left these gaps as they were. A page past today's limits keeps its gap.
"""

import logging
from contextlib import closing, suppress
from dataclasses import replace
from functools import cache, partial

from sitevec.features.base.errors import LimitError
from sitevec.features.base.processes import map_in_processes, workers_for
from sitevec.features.changes.rules import Rules
from sitevec.features.changes.settlement import Diff
from sitevec.features.changes.versions import compare
from sitevec.features.extraction import Extraction
from sitevec.features.extraction.recipe import Recipe
from sitevec.features.page.document import Page
from sitevec.features.store.compression import compress
from sitevec.features.store.database import Database
from sitevec.features.store.history import Part, read
from sitevec.features.store.runs import stored_recipe

logger = logging.getLogger(__name__)

_Source = tuple[bytes, str, str]  # the arguments of `Page`

_MANY_PAGES = 200  # a few seconds' work
_WITH_BODY = "FROM versions JOIN bodies ON bodies.id = body"
_WITHOUT_TEXT = (
    f"SELECT max(versions.id), body, max(recipe) {_WITH_BODY}"
    " WHERE text IS NULL AND html IS NOT NULL GROUP BY body"
)
# The pages in `comparisons` are an unfinished run's, and get their passages when it ends.
_WITHOUT_PASSAGES = (
    "SELECT old.id, new.id FROM versions new"
    " JOIN versions old ON old.page = new.page AND old.until_run = new.since_run"
    " JOIN bodies a ON a.id = old.body JOIN bodies b ON b.id = new.body"
    " WHERE new.change = 'changed' AND new.diff IS NULL"
    " AND a.html IS NOT NULL AND b.html IS NOT NULL"
    " AND new.id NOT IN (SELECT version FROM comparisons)"
)


def fill_gaps(db: Database) -> None:
    texts, changes = db.rows(_WITHOUT_TEXT), db.rows(_WITHOUT_PASSAGES)
    if (pages := len(texts) + 2 * len(changes)) >= _MANY_PAGES:
        logger.warning("upgrading %s from an older release: reading %d pages again", db.name, pages)
    recipe_of = cache(partial(_text_recipe, db))
    tasks = ((_source(db, version), recipe_of(recipe)) for version, _, recipe in texts)
    with closing(map_in_processes(_text, tasks, workers_for(len(texts)))) as made:
        for (_, body, _), text in zip(texts, made, strict=True):
            db.execute("UPDATE bodies SET text = ? WHERE id = ?", text, body)
    pairs = ((_source(db, old), _source(db, new)) for old, new in changes)
    with closing(map_in_processes(_diff, pairs, workers_for(2 * len(changes)))) as diffs:
        for (_, new), diff in zip(changes, diffs, strict=True):
            db.execute("UPDATE versions SET diff = ? WHERE id = ?", diff, new)


def _text_recipe(db: Database, recipe_id: int) -> Recipe:
    """A stored recipe without the groups that the main text does not need."""
    recipe = stored_recipe(db, recipe_id) or Recipe()
    return replace(recipe, groups=recipe.groups & {"body"}, custom=())


def _source(db: Database, version: int) -> _Source:
    sql = f"SELECT url, content_type {_WITH_BODY} WHERE versions.id = ?"
    [(url, content_type)] = db.rows(sql, version)
    return read(db, Part.HTML, [version])[version], url, content_type


def _text(task: tuple[_Source, Recipe]) -> bytes | None:
    source, recipe = task
    with suppress(LimitError):
        return compress(Extraction(Page(*source), recipe).run().text.encode())
    return None


def _diff(pair: tuple[_Source, _Source]) -> bytes | None:
    with suppress(LimitError):
        before, after = (Page(*source) for source in pair)
        extraction, diff = Extraction(after, Recipe()), Diff()
        extraction.run()
        for difference in compare(before, extraction, Rules()).differences:
            diff.add(difference, difference.reason)
        return diff.pack()
    return None
