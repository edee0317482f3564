"""Matrices of more rows than one piece holds, written whole and in shards."""

import json
import random
from io import BytesIO

import numpy as np
import pytest
from pyarrow.parquet import ParquetFile, read_table
from scipy.io import mmread, mmwrite
from scipy.sparse import load_npz, save_npz, vstack
from sklearn.datasets import load_svmlight_file

from sitevec.features.base.errors import InputError
from sitevec.features.base.urls import url_key
from sitevec.features.matrix import formats
from sitevec.features.store.origins import record_origins, record_seeds
from sitevec.features.upgrades.opening import open_database

from support.exports import export_to, matrix_of, read_lines
from support.server import word
from support.stores import add_run, html_page

PAGES = 1100
WORDS = {"groups": ["title", "body"], "weighting": "balanced"}
READERS = {
    "npz": load_npz,
    "mtx": mmread,
    "svmlight": lambda path: load_svmlight_file(str(path))[0],
}


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    """Three hosts, each a seed with a label. Some pages have no words, and some are copies."""
    location, rng = tmp_path_factory.mktemp("pieces") / "sitevec.db", random.Random(0)
    seeds = {f"http://h{n}.test/": {"kind": kind} for n, kind in enumerate(["b", "a", "c"])}
    seed_of = {f"{s}{n}": s for n, s in enumerate(rng.choices(list(seeds), k=PAGES))}
    texts = (" ".join(word(rng.randrange(300)) for _ in range(rng.randrange(6))) for _ in seed_of)
    run = add_run(location, {u: html_page(t[:3], t) for u, t in zip(seed_of, texts, strict=True)})
    with open_database(location, write=True) as db, db.writing():
        record_seeds(db, run, seeds)
        record_origins(db, run, {url_key(url): url_key(seed) for url, seed in seed_of.items()})
    return location


def manifest_of(out):
    return json.loads((out / "manifest.json").read_text())


@pytest.mark.parametrize("weighting", ["count", "tfidf"])
def test_the_pieces_make_the_files_that_scipy_writes(store, tmp_path, weighting):
    matrix, npz, mtx = matrix_of(store, weighting=weighting), BytesIO(), BytesIO()
    save_npz(npz, matrix.X, compressed=False)
    mmwrite(mtx, matrix.X, symmetry="general")
    for file_format, expected in {"npz": npz, "mtx": mtx}.items():
        out = export_to(store, tmp_path / file_format, file_format, weighting=weighting)
        assert (out / f"matrix.{file_format}").read_bytes() == expected.getvalue()
    assert read_lines(out / "rows.jsonl") == matrix.rows


def test_parquet_has_full_row_groups_whatever_the_pieces(store, tmp_path, monkeypatch):
    monkeypatch.setattr(formats, "_PARQUET_CELLS", 700)
    X = matrix_of(store, **WORDS).X.tocoo()
    file = ParquetFile(export_to(store, tmp_path, "parquet", **WORDS) / "matrix.parquet")
    sizes = [file.metadata.row_group(n).num_rows for n in range(file.num_row_groups)]
    assert sizes == [700] * (X.nnz // 700) + [X.nnz % 700]
    assert list(file.read().to_pydict().values()) == [a.tolist() for a in (*X.coords, X.data)]


@pytest.mark.parametrize("size", [170, 500, 550, 5000])
@pytest.mark.parametrize("file_format", READERS)
def test_shards_stack_to_the_whole_matrix(store, tmp_path, file_format, size):
    whole = matrix_of(store, min_df=2, **WORDS)
    out = export_to(store, tmp_path, file_format, shard_rows=size, min_df=2, **WORDS)
    paths = sorted(out.glob("matrix*"))
    found = [READERS[file_format](path) for path in paths]
    np.testing.assert_allclose(vstack(found).toarray(), whole.X.toarray(), rtol=1e-15)
    assert manifest_of(out)["shards"] == [
        {
            "matrix": f"matrix-{number:05}.{file_format}",
            "first_row": start,
            "rows": found[number].shape[0],
            "nonzeros": whole.X[start : start + size].nnz,
        }
        for number, start in enumerate(range(0, PAGES, size))
    ]
    assert read_lines(out / "rows.jsonl") == whole.rows
    assert read_lines(out / "columns.jsonl") == whole.columns


def test_parquet_shards_are_one_table(store, tmp_path):
    whole = export_to(store, tmp_path / "whole", "parquet") / "matrix.parquet"
    out = export_to(store, tmp_path / "out", "parquet", shard_rows=400)
    assert read_table(sorted(map(str, out.glob("matrix-*")))).equals(read_table(whole))


@pytest.mark.parametrize(("by", "size"), [(None, 333), ("seed", 2)])
def test_labels_stay_with_their_rows_across_shards(store, tmp_path, by, size):
    whole = matrix_of(store, by=by, label="kind")
    out = export_to(store, tmp_path, "svmlight", by=by, label="kind", shard_rows=size)
    Xs, ys = zip(*(load_svmlight_file(str(p)) for p in sorted(out.glob("matrix-*"))), strict=True)
    classes = manifest_of(out)["classes"]
    assert [classes[int(number)] for number in np.concatenate(ys)] == whole.y.tolist()
    assert (vstack(Xs) != whole.X).nnz == 0


def test_shards_give_their_columns_to_a_later_matrix(store, tmp_path):
    out = export_to(store, tmp_path, shard_rows=600, max_features=50, **WORDS)
    later = matrix_of(store, like=out)
    assert (later.X != matrix_of(store, max_features=50, **WORDS).X).nnz == 0


@pytest.mark.parametrize("size", [0, -5, 1.5])
def test_a_shard_has_a_row_or_more(store, tmp_path, size):
    with pytest.raises(InputError, match="shard_rows must be a whole number of 1 or more"):
        export_to(store, tmp_path, shard_rows=size)
