"""Writing and reading exports in tests."""

import json

from scipy.sparse import load_npz

from sitevec.features import open_store
from sitevec.features.matrix.export import export
from sitevec.features.matrix.options import Options
from sitevec.features.upgrades.opening import open_database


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
