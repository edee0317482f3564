"""`open_store()`: what the commands read from a store, for Python."""

import os
from collections.abc import Callable, Iterable, Iterator
from typing import Any, Self, TypedDict, Unpack

from sitevec.features.labels.classification import Classification, classify
from sitevec.features.listings import Listing, Record
from sitevec.features.listings.changes import list_changes
from sitevec.features.listings.pages import list_pages
from sitevec.features.listings.removal import remove_pages
from sitevec.features.listings.search import list_hits
from sitevec.features.listings.seeds import list_seeds
from sitevec.features.listings.set_aside import accept, list_set_aside
from sitevec.features.listings.urls import list_links, list_urls
from sitevec.features.matrix.assembly import Matrix, read_matrix
from sitevec.features.matrix.options import Options
from sitevec.features.selection import Selection
from sitevec.features.store.database import Database
from sitevec.features.store.locations import absolute_location, store_location
from sitevec.features.upgrades.opening import open_database


class Chosen(TypedDict, total=False):
    run: int | None
    since: int | None
    match: str | None
    min_relevance: float | None
    unique: bool


class Store:
    """Each method is the twin of a command, and takes its options.

    `run`, `since`, `match`, `min_relevance` and `unique` choose the pages. An iterator yields the
    dicts that `--json` prints, from the store as it was at the call. A wrong argument raises
    `ValueError`.
    """

    def __init__(self, db: Database, location: str) -> None:
        self._db = db
        self._location = location

    def matrix(
        self,
        groups: Iterable[str] | None = None,
        weighting: str | None = None,
        *,
        min_df: float | None = None,
        max_df: float | None = None,
        max_features: int | None = None,
        like: str | os.PathLike[str] | Matrix | None = None,
        run: int | None = None,
        min_relevance: float | None = None,
        strip_templates: bool = False,
        match: str | None = None,
        unique: bool = False,
        by: str | None = None,
        label: str | None = None,
        labels: str | os.PathLike[str] | None = None,
        since: int | None = None,
    ) -> Matrix:
        """What `export` would write with the same options: by default nine groups, binary.

        `min_df` and `max_df` are a number of pages as an int, and a share of them as a float.
        `like` is an export's folder, or a matrix, whose columns, weighting and IDF are reused.
        Raises `ValueError` for a wrong argument.
        """
        pruning = {"min_df": min_df, "max_df": max_df, "max_features": max_features}
        chosen = {"run": run, "match": match, "min_relevance": min_relevance, "unique": unique}
        chosen["since"] = since
        others = {"like": like, "strip_templates": strip_templates, "by": by, "label": label}
        options = Options.parse(groups, weighting, **pruning, **chosen, **others, labels=labels)
        return read_matrix(self._db, options)

    def classify(
        self,
        label: str,
        *,
        labels: str | os.PathLike[str] | None = None,
        by: str | None = None,
        groups: Iterable[str] | None = None,
        weighting: str | None = None,
        **chosen: Unpack[Chosen],
    ) -> Classification:
        """A list of each row's keys, `label`, `predicted` and `confidence`.

        Its attributes are what the command prints: `accuracy`, `baseline`, `folds`, `held_out`,
        `confusion` and `terms`.
        """
        method = {"by": by, "groups": groups, "weighting": weighting}
        return classify(self._db, label=label, labels=labels, **method, **vars(Selection(**chosen)))

    def pages(
        self,
        fields: Iterable[str] | None = None,
        *,
        set_aside: bool = False,
        **chosen: Unpack[Chosen],
    ) -> Iterator[Record]:
        """By default the keys of a row, and `text`. There are also `groups` and `html`.

        With `set_aside`, a run's stand-ins: `url`, `cause`, `title`, `fetched_at` and `text`.
        """
        listing = list_set_aside if set_aside else list_pages
        return self._records(lambda db: listing(db, Selection(**chosen), fields))

    def accept(self, match: str) -> list[Record]:
        """Make pages of replies that were set aside: `url`, `cause`, `title` and `stored`."""
        with open_database(self._location, write=True) as db:
            return list(accept(db, match).records)

    def urls(self, *, failed: bool = False, **chosen: Unpack[Chosen]) -> Iterator[Record]:
        """The latest run's: `url`, `outcome`, `cause`, `redirects_to` and `linked_from`."""
        return self._records(lambda db: list_urls(db, Selection(**chosen), failed))

    def seeds(self, run: int | None = None, *, failed: bool = False) -> Iterator[Record]:
        """A record for each line of a run's list, in its order.

        It has `line`, `cell`, `seed`, `url`, `outcome`, `cause`, `pages`, `last_seen` and `labels`.
        """
        return self._records(lambda db: list_seeds(db, run, failed))

    def links(self, **chosen: Unpack[Chosen]) -> Iterator[Record]:
        """`source` and `target`, after known redirects."""
        return self._records(lambda db: list_links(db, Selection(**chosen)))

    def search(self, words: str, top: int = 10, **chosen: Unpack[Chosen]) -> Iterator[Record]:
        """The best pages by BM25: `url`, `title`, `score` and `snippet`."""
        return self._records(lambda db: list_hits(db, Selection(**chosen), words, top))

    def remove(self, match: str, *, yes: bool = False, **chosen: Any) -> list[Record]:
        """The pages of any run: `url`, `title` and `versions`. With `yes`, they are erased."""
        selection = Selection(match=match, **chosen)
        with open_database(self._location, write=yes) as db:
            return list(remove_pages(db, selection, yes).records)

    def changes(self, run: int | None = None, *, all: bool = False) -> Iterator[Record]:
        """A run's changes: `url`, `change`, `title`, `gained`, `lost` and `diff`.

        With `all`, also the differences that were taken for noise, each with its `reason`.
        """
        return self._records(lambda db: list_changes(db, run, noise=all))

    def _records(self, listing: Callable[[Database], Listing]) -> Iterator[Record]:
        def read() -> Iterator[Record]:
            # With a connection of its own, an iterator may outlast others, and the `with` block.
            with open_database(self._location) as db, db.reading():
                records = listing(db).records
                yield {}
                yield from records

        records = read()
        next(records)  # takes the snapshot, and raises for a wrong argument, now
        return records

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._db.close()


def open_store(location: str | os.PathLike[str] | None = None) -> Store:
    """Open a store, as a context manager. It may be crawled meanwhile.

    `location` is a path or a postgresql:// URL; by default $SITEVEC_STORE, else sitevec.db.
    """
    return Store(open_database(location), absolute_location(store_location(location)))
