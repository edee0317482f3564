"""A store with vectors like those of `generated_store`, and nothing that an export does not read.

It has no HTML, text or frontier. Terms are numbers until they are stored, so that NumPy can make a
million pages in minutes.
"""

import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.generated_store import HOSTS, LETTERS, TARGETS, site_of, url_of
from sitevec.features.base.urls import url_key
from sitevec.features.extraction.recipe import Recipe
from sitevec.features.store.database import Database
from sitevec.features.store.runs import RunState, adopt_recipe, current_recipe_id, end_run, new_run
from sitevec.features.store.vocabulary import pack, term_key
from sitevec.features.upgrades.opening import open_database

_PAGES = 10_000  # at a time
_BITS = 40  # A term's code is its kind, then 32 bits of its number.


def _word(number: int) -> str:
    return str(number).translate(LETTERS)


# Each kind of term: its group, and how its number is spelt.
_KINDS = [
    ("body", _word),
    ("title", _word),
    ("boilerplate", _word),
    ("hyperlink", url_of),
    ("image", lambda page: f"{site_of(page % HOSTS)}/images/{page}.jpg"),
    ("image", lambda host: f"{site_of(host)}/logo.png"),
    ("resource", lambda host: f"{site_of(host)}/style.css"),
    ("url", ["articles", "html"].__getitem__),
]


def generate(path: Path, pages: int) -> None:
    random = np.random.default_rng(0)
    footers = _ranks(random, HOSTS, 80)
    with open_database(path, create=True) as db:
        # A draft needs no log, and each commit would copy much of the terms' index to it.
        for pragma in ("journal_mode = OFF", "synchronous = OFF", "cache_size = -1000000"):
            db.execute(f"PRAGMA {pragma}")
        with db.writing():
            adopt_recipe(db, Recipe())
            run, vocabulary = new_run(db, "site"), _Vocabulary(db)
            recipe = current_recipe_id(db)
            for start in range(0, pages, _PAGES):
                numbers = np.arange(start, min(start + _PAGES, pages))
                vectors = vocabulary.vectors(_codes(numbers, random, footers))
                db.execute_many(
                    "INSERT INTO versions (page, url, title, digest, gist, vector, since_run,"
                    " recipe, language, fetched_at, outside, kept_length, stripped_length, body)"
                    f" VALUES (?, ?, ?, ?, ?, ?, {run}, {recipe}, 'en', 0, 0, 3000, 500, 0)",
                    [
                        (url_key(url_of(n)), url_of(n), f"Article {_word(n)}", n, n, vector)
                        for n, vector in enumerate(vectors, start)
                    ],
                )
            end_run(db, run, RunState.FINISHED)
        db.prepare_for_writing()


def _ranks(random: np.random.Generator, *shape: int) -> np.ndarray:
    return random.zipf(1.22, shape) % 10**9


def _codes(pages: np.ndarray, random: np.random.Generator, footers: np.ndarray) -> np.ndarray:
    """A row for each page, with the code of each use of a term."""
    size, hosts = len(pages), pages[:, None] % HOSTS
    body, title = _ranks(random, size, 800), _ranks(random, size, 6)
    body[1::100] = body[:-1:100]
    targets = np.hstack([np.tile(range(20), (size, 1)), random.integers(TARGETS, size=(size, 20))])
    numbers = [body, title, footers[pages % HOSTS], targets * HOSTS + hosts, pages[:, None]]
    numbers += [hosts, hosts, np.tile([0, 1], (size, 1))]
    return np.hstack([each + (kind << 32) for kind, each in enumerate(numbers)])


class _Vocabulary:
    """Gives terms their ids in the order in which they come, as a crawl does."""

    def __init__(self, db: Database) -> None:
        self._db = db
        # By rising code. The last entry is no term's, and keeps every search inside the array.
        self._codes, self._ids = np.array([1 << _BITS]), np.array([-1], np.int32)

    def vectors(self, codes: np.ndarray) -> Iterator[bytes]:
        rows = np.arange(len(codes) + 1) << _BITS
        cells, counts = np.unique(codes + rows[:-1, None], return_counts=True)
        ends = cells.searchsorted(rows)[1:-1]
        ids = self._look_up(cells & ((1 << _BITS) - 1))
        return map(pack, np.split(ids, ends), map(np.ndarray.tolist, np.split(counts, ends)))

    def _look_up(self, codes: np.ndarray) -> np.ndarray:
        distinct, firsts, inverse = np.unique(codes, return_index=True, return_inverse=True)
        places = self._codes.searchsorted(distinct)
        ids, new = self._ids[places], np.flatnonzero(self._codes[places] != distinct)
        in_order = new[firsts[new].argsort()]
        ids[in_order] = len(self._ids) - 1 + np.arange(len(new))
        self._codes = np.insert(self._codes, places[new], distinct[new])
        self._ids = np.insert(self._ids, places[new], ids[new])
        terms = []
        for term, code in zip(ids[in_order].tolist(), distinct[in_order].tolist(), strict=True):
            group, spell = _KINDS[code >> 32]
            text = spell(code & 0xFFFFFFFF)
            terms.append((term, term_key(group, text), group, text))
        self._db.execute_many("INSERT INTO terms (id, key, grp, term) VALUES (?, ?, ?, ?)", terms)
        return ids[inverse]


if __name__ == "__main__":
    generate(Path(sys.argv[1]), int(sys.argv[2]))
