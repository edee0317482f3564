"""The tables `waiting_items` and `outbox`: items for `-o`, from their commit to their file.

A page may yet turn out to be a stand-in, so its item waits before it goes to the outbox. It is due
when the run has a certain number of pages.
"""

import json
from collections.abc import Iterable, Iterator
from typing import Any

from sitevec.features.store.compression import compress, decompress
from sitevec.features.store.database import Database

VIEWS_KEY = "_sitevec_views"
AT_A_STOP = 2**61  # due when the crawl stops, with its run finished or not
AT_THE_END = 2**62  # due when all of the run's suspects are judged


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


def add_waiting(db: Database, items: Iterable[tuple[int, int, bytes, Iterable[str]]]) -> None:
    """Each is a page's key, when it is due, and its item as for `add`."""
    rows = [(page, due, compress(fields), " ".join(names)) for page, due, fields, names in items]
    db.execute_many(
        "INSERT INTO waiting_items (page, due, item, classes) VALUES (?, ?, ?, ?)", rows
    )


def due_pages(db: Database, due: int) -> list[int]:
    return [page for (page,) in db.rows("SELECT page FROM waiting_items WHERE due <= ?", due)]


def release(db: Database, due: int, but: Iterable[int] = ()) -> bool:
    """Move the due items to the outbox. Those of the pages in `but` wait until the end."""
    db.among("UPDATE waiting_items SET due = ? WHERE page IN (...)", but, AT_THE_END)
    due_items = "FROM waiting_items WHERE due <= ?"
    db.execute(
        f"INSERT INTO outbox (item, classes) SELECT item, classes {due_items} ORDER BY id", due
    )
    return bool(db.execute(f"DELETE {due_items}", due))


def withdraw(db: Database, page: int) -> None:
    db.execute("DELETE FROM waiting_items WHERE page = ?", page)


def reset(db: Database) -> None:
    db.execute("DELETE FROM outbox")
    db.execute("DELETE FROM waiting_items")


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
