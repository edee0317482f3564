"""Writing and reading exports in tests."""

import json

from scipy.sparse import load_npz

from sitevec.features import open_store
from sitevec.features.base.urls import url_key
from sitevec.features.matrix.export import export
from sitevec.features.matrix.options import Options
from sitevec.features.store.origins import record_origins, record_seeds
from sitevec.features.upgrades.opening import open_database

from support.stores import add_run


def labelled_store(location, pages, seeds):
    """`seeds` maps URLs to labels. A page descends from the seed that its URL begins with."""
    run = add_run(location, pages)
    descent = {url_key(p): url_key(s) for p in pages for s in seeds if p.startswith(s)}
    with open_database(location, write=True) as db, db.writing():
        record_seeds(db, run, seeds)
        record_origins(db, run, descent)
    return location


def export_to(store, folder, file_format="npz", **options):
    with open_database(store) as db:
        export(db, folder, Options.parse(**options), file_format)
    return folder


def matrix_of(store, **options):
    with open_store(store) as opened:
        return opened.matrix(**options)


def read_lines(path):
    return [json.loads(line) for line in path.read_text("utf-8").splitlines()]


def read_export(folder):
    rows, columns = read_lines(folder / "rows.jsonl"), read_lines(folder / "columns.jsonl")
    return load_npz(folder / "matrix.npz"), rows, columns


def cells(matrix):
    """{url: {(group, term): value}}, which does not depend on the order of rows or columns."""
    names = [(column["group"], column["term"]) for column in matrix.columns]
    return {
        row["url"]: {names[column]: value for column, value in zip(x.indices, x.data, strict=True)}
        for row, x in zip(matrix.rows, matrix.X, strict=True)
    }
