"""A program written against a release gives the same results under this code.

Release 1 (commit 07f035c) ran `program_1.py`. `program_1.json` is what it printed for all three
steps, and `program_1.tar.gz` is its folder after `start`: a store, an export and a pickled
vectorizer. None of the three is ever changed.
"""

import json
import pickle
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest

from sitevec.features import PageVectorizer

HERE = Path(__file__).parent
EXPECTED = json.loads((HERE / "program_1.json").read_text())
# Release 1 asked for neither. The probe follows a page's copy at first, and later its rewriting.
NEW_PATHS = ("/sitemap.xml", "/sitevec-no-such-page")


def as_released(found, released):
    """What was found, without the keys that later releases have added."""
    if isinstance(found, dict) and isinstance(released, dict):
        # The keys of these are data, so one more is a different result.
        data = {"groups", "terms", "failed", "skipped", "gained", "lost", "explain"}
        return {
            key: found[key] if key in data else as_released(found[key], released[key])
            for key in released
        }
    if isinstance(found, list) and isinstance(released, list):
        return [as_released(*pair) for pair in zip(found, released, strict=True)]
    return pytest.approx(found, abs=1e-4) if isinstance(found, float) else found


def check(folder, *steps):
    command = [sys.executable, HERE / "program_1.py", *steps]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    found = json.loads(done.stdout)
    for step in steps:
        for path in NEW_PATHS if "requests" in found[step] else ():
            found[step]["requests"].remove([path, 404, "sitevec/1.0 (focused web crawler)", "mine"])
        assert as_released(found[step], EXPECTED[step]) == EXPECTED[step]


def test_from_an_empty_folder(tmp_path):
    check(tmp_path, "start", "read", "recrawl")


def test_on_the_store_and_the_export_that_release_1_wrote(tmp_path):
    with tarfile.open(HERE / "program_1.tar.gz") as archive:
        archive.extractall(tmp_path, filter="data")
    # The changelog's upgrade step for a pickled vectorizer.
    (tmp_path / "vectorizer.pickle").write_bytes(
        pickle.dumps(PageVectorizer(tmp_path / "out").fit())
    )
    check(tmp_path, "read", "recrawl")
