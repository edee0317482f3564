import json
import sys

import numpy as np
import pytest
from pyarrow.parquet import read_table
from scipy.io import mmread
from scipy.sparse import csr_matrix, load_npz
from sklearn.datasets import load_svmlight_file

from sitevec.features.base.errors import InputError, SitevecError
from sitevec.features.extraction.recipe import Recipe

from support.exports import export_to, matrix_of, read_export
from support.stores import KEEP_ALL_TEXT, add_run, html_page

A, B, C = (f"http://a.test/{name}" for name in "abc")


def read_parquet(path):
    shape = json.loads(path.with_name("manifest.json").read_text())["shape"]
    row, column, value = read_table(path, columns=["row", "column", "value"]).columns
    return csr_matrix((value.to_numpy(), (row.to_numpy(), column.to_numpy())), shape=shape)


READERS = {
    "npz": load_npz,
    "mtx": mmread,
    "svmlight": lambda path: load_svmlight_file(str(path))[0],
    "parquet": read_parquet,
}


@pytest.mark.parametrize("weighting", ["count", "balanced"])
@pytest.mark.parametrize("file_format", READERS)
def test_each_format_is_read_back_by_its_usual_reader(tmp_path, file_format, weighting):
    # The first and last rows and columns are empty, which is where readers guess wrong.
    store, options = tmp_path / "sitevec.db", {"groups": ["body"], "weighting": weighting}
    add_run(store, {A: html_page(text="first"), B: html_page(text="fox fox owl"), C: "<p>last"})
    add_run(store, {A: html_page(), C: html_page()})
    out = export_to(store, tmp_path / "out", file_format, **options)
    expected = matrix_of(store, **options).X.toarray()
    assert (expected != 0).sum(axis=0).tolist() == [0, 1, 1, 0]
    found = READERS[file_format](out / f"matrix.{file_format}")
    np.testing.assert_allclose(found.toarray(), expected, rtol=1e-15)


def test_the_files_hold_what_the_api_gives(store, tmp_path):
    add_run(store, {A: html_page("Fox", "den"), B: html_page("Owl", "nest", [A])})
    X, rows, columns = read_export(export_to(store, tmp_path / "new" / "out", min_df=1))
    matrix = matrix_of(store)
    assert (rows, columns, (X != matrix.X).nnz) == (matrix.rows, matrix.columns, 0)
    manifest = json.loads((tmp_path / "new" / "out" / "manifest.json").read_text())
    assert (manifest["format_version"], manifest["run"]) == (1, 1)
    assert manifest["options"]["min_df"] == 1
    assert Recipe.from_dict(manifest["recipe"]) == KEEP_ALL_TEXT


def awkward(page):
    return ['a\u2028b\u2029c\x85d\x1ce\nf\r"\\ 東京\x9b']


def test_a_record_is_one_line_for_every_reader(store, tmp_path):
    add_run(store, {A: "<p>"}, recipe=Recipe.from_dict({"custom_groups": {"odd": awkward}}))
    out = export_to(store, tmp_path / "out", groups=["odd"])
    (line,) = (out / "columns.jsonl").read_text("utf-8").splitlines()
    assert line.isprintable()
    assert "東京" in line
    assert [json.loads(line)["term"]] == awkward(None)


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        ("manifest.json", '"format_version": 1', '"format_version": 2', "newer release"),
        ("manifest.json", '"shape"', '"form"', "damaged"),
        ("manifest.json", "{", "[", "not an export"),
        ("columns.jsonl", '"df": 1', '"df": -1', "damaged at line 1"),
        ("columns.jsonl", "\n", "\n\n", "damaged at line 2"),
        ("columns.jsonl", '{"id": 0, "group": "title", "term": "fox", "df": 1}\n', "", "0 of 1"),
    ],
)
def test_like_explains_a_damaged_export(tmp_path, name, old, new, message):
    store = tmp_path / "sitevec.db"
    add_run(store, {A: html_page("fox")})
    file = export_to(store, tmp_path / "out", groups=["title"]) / name
    file.write_text(file.read_text().replace(old, new, 1))
    with pytest.raises(InputError, match=message):
        matrix_of(store, like=file.parent)


def test_a_missing_extra_is_one_line(tmp_path, monkeypatch):
    add_run(tmp_path / "sitevec.db", {A: html_page("fox")})
    monkeypatch.setitem(sys.modules, "pyarrow.parquet", None)
    with pytest.raises(SitevecError, match=r"sitevec\[parquet\]"):
        export_to(tmp_path / "sitevec.db", tmp_path / "out", "parquet")
    assert not (tmp_path / "out").exists()
