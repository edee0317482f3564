import errno
import json
import multiprocessing
import os
import signal
import sys

import pytest
from scipy.sparse import load_npz, vstack

from sitevec.features.base.errors import InputError, SitevecError
from sitevec.features.matrix import folder

from support.exports import export_to, read_lines
from support.stores import add_run, html_page

FILES = {"columns.jsonl", "manifest.json", "matrix.npz", "rows.jsonl"}


@pytest.fixture
def exported(tmp_path):
    """An export of one page, and a store that has two by now."""
    store = tmp_path / "sitevec.db"
    add_run(store, {"http://a.test/": html_page("fox")})
    out = export_to(store, tmp_path / "exports" / "out")
    add_run(store, {"http://a.test/owl": html_page("owl")})
    return store, out


def contents(path):
    return {str(f.relative_to(path)): f.read_bytes() for f in path.rglob("*") if f.is_file()}


def pages_in(out):
    X = vstack([load_npz(file) for file in out.glob("matrix*.npz")])
    rows, columns = read_lines(out / "rows.jsonl"), read_lines(out / "columns.jsonl")
    assert X.shape == (len(rows), len(columns))
    return len(rows)


@pytest.mark.parametrize("way", ["exchange", "no exchange", "from inside", "through a link"])
def test_only_our_own_files_are_replaced(exported, monkeypatch, way):
    store, out = exported
    (out / "models").mkdir()
    mine = {"models/svm.pickle": b"model", ".notes": b"notes", "matrix.svmlight": b"my own"}
    for name, data in mine.items():
        (out / name).write_bytes(data)
    out.chmod(0o750)
    name = out
    if way == "no exchange":
        monkeypatch.setattr(folder, "_exchange", lambda *folders: False)
    elif way == "from inside":
        monkeypatch.chdir(out)
        name = "."
    elif way == "through a link":
        name = store.with_name("link")
        name.symlink_to(out)
    export_to(store, name, "mtx")
    assert "matrix.npz" not in contents(out)
    export_to(store, name)
    assert pages_in(out) == 2
    assert {name: data for name, data in contents(out).items() if name not in FILES} == mine
    assert (list(out.parent.iterdir()), out.stat().st_mode & 0o777) == ([out], 0o750)
    with pytest.raises(InputError, match="not part of the earlier export"):
        export_to(store, name, "svmlight")


@pytest.mark.parametrize("exchanges", [True, False])
def test_no_shard_outlives_its_export(exported, monkeypatch, exchanges):
    store, out = exported
    if not exchanges:
        monkeypatch.setattr(folder, "_exchange", lambda *folders: False)
    mine = {"matrix-best.npz", "matrix-00000.mtx"}
    for name in mine:
        (out / name).write_text("mine")
    for size, names in [(1, ["-00000", "-00001"]), (2, ["-00000"]), (None, [""])]:
        export_to(store, out, shard_rows=size)
        assert {file.name for file in out.glob("matrix*")} - mine == {
            f"matrix{n}.npz" for n in names
        }
    with pytest.raises(InputError, match=r"00000\.mtx is not part of the earlier export"):
        export_to(store, out, "mtx", shard_rows=1)
    assert {(out / name).read_text() for name in mine} == {"mine"}


def test_a_manifest_cannot_claim_other_files(exported):
    store, out = exported
    manifest = json.loads((out / "manifest.json").read_text())
    manifest["shards"] = [{"matrix": name} for name in ("matrix.npz", "notes", "../notes")]
    (out / "manifest.json").write_text(json.dumps(manifest))
    notes = [out / "notes", out.parent / "notes"]
    for file in notes:
        file.write_text("mine")
    export_to(store, out)
    assert [file.read_text() for file in notes] == ["mine", "mine"]


@pytest.mark.parametrize("name", ["thesis.tex", "manifest.json", "rows.jsonl"])
def test_a_foreign_folder_or_file_is_left_alone(exported, tmp_path, name):
    theirs = tmp_path / "theirs"
    theirs.mkdir()
    (theirs / name).write_text('{"name": "mine"}')
    for target in (theirs, theirs / name):
        with pytest.raises(InputError, match=r"not an earlier export|is a file"):
            export_to(exported[0], target)
    assert contents(theirs) == {name: b'{"name": "mine"}'}


def test_a_failed_export_leaves_no_trace(exported, monkeypatch):
    def full(handle):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    store, out = exported
    before = contents(out)
    monkeypatch.setattr(os, "fsync", full)
    for target in (out, out.with_name("new")):
        with pytest.raises(SitevecError, match="No space left"):
            export_to(store, target)
    assert (contents(out), list(out.parent.iterdir())) == (before, [out])


def test_two_exports_do_not_share_a_folder(exported):
    store, out = exported
    with pytest.raises(SitevecError, match="another export"), folder.replacing(out, "matrix.npz"):
        export_to(store, out)
    assert pages_in(out) == 1


def export_and_die(store, out, step, shard_rows):
    steps = iter(range(step))

    def count(event, arguments):
        on_disk = event in ("open", "os.mkdir", "os.rename", "os.remove", "os.rmdir")
        if on_disk and str(out.parent) in str(arguments[0]) and next(steps, None) is None:
            os.kill(os.getpid(), signal.SIGKILL)

    sys.addaudithook(count)
    export_to(store, out, shard_rows=shard_rows)


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("shard_rows", [None, 1])
def test_a_kill_at_any_step_leaves_a_whole_export(exported, shard_rows):
    store, out = exported
    (out / "notes.txt").write_text("mine")
    seen = set()
    for step in range(100):
        export_to(store, out, run=1)
        assert set(contents(out.parent)) == {f"out/{name}" for name in (*FILES, "notes.txt")}
        child = multiprocessing.get_context("fork").Process(
            target=export_and_die, args=(store, out, step, shard_rows)
        )
        child.start()
        child.join()
        if child.exitcode == 0:
            break
        assert child.exitcode == -signal.SIGKILL
        seen.add(pages_in(out))
    assert seen == {1, 2}
