"""The `outbox` table: items for `-o`, from their page's commit until they are written."""

import json
from collections.abc import Iterable, Iterator
from typing import Any

from sitevec.features.store.compression import compress, decompress
from sitevec.features.store.database import Database

VIEWS_KEY = "_sitevec_views"


class CommittedItem(dict[str, Any]):
    """A page's views are found by name but are no keys, so only feeds that name them get them."""

    classes: list[str]  # the names of the class that it had, and of that class's bases

    def __init__(self, fields: dict[str, Any]) -> None:
        super().__init__(fields)
        self._views: dict[str, Any] = self.pop(VIEWS_KEY, {})

    def __missing__(self, name: str) -> Any:
        return self._views[name]


def add(db: Database, items: Iterable[tuple[bytes, Iterable[str]]]) -> None:
    """Each is an item's JSON and its `classes`."""
    rows = [(compress(fields), " ".join(classes)) for fields, classes in items]
    db.execute_many("INSERT INTO outbox (item, classes) VALUES (?, ?)", rows)


def batches(db: Database) -> Iterator[list[CommittedItem]]:
    """All items, oldest first. A batch is deleted when the next is asked for."""
    while rows := db.rows("SELECT id, item, classes FROM outbox ORDER BY id LIMIT 200"):
        items = [CommittedItem(json.loads(decompress(fields))) for _, fields, _ in rows]
        for item, (*_, classes) in zip(items, rows, strict=True):
            item.classes = classes.split()
        yield items
        with db.writing(alone=False):
            # By id, since a commit that is under way may yet add items with lower ones.
            db.among("DELETE FROM outbox WHERE id IN (...)", (row[0] for row in rows))
