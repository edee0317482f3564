"""What the stores of earlier releases know of their seeds, and of when they saw their pages."""

import gzip
from pathlib import Path

import pytest

from sitevec.features import open_store

RELEASED = Path(__file__).parents[2] / "released"


@pytest.mark.parametrize("version", [1, 2])
def test_the_latest_run_has_a_list_and_every_page_a_last_sighting(version, tmp_path):
    path = tmp_path / "old.db"
    path.write_bytes(gzip.decompress((RELEASED / f"format-{version}.db.gz").read_bytes()))
    with open_store(path) as store:
        first, *_ = store.seeds()
        assert (first["line"], first["cell"], first["outcome"]) == (1, first["seed"], "stored")
        with pytest.raises(ValueError, match="none that was kept"):
            store.seeds(run=1)
        changed = {
            each["url"] for each in store.changes(2) if each["change"] in ("added", "changed")
        }
        seen = list(store.pages(["url", "fetched_at", "last_seen"], run=2, since=2))
        assert changed
        assert changed <= {each["url"] for each in seen}
        assert all(each["last_seen"] >= each["fetched_at"] for each in seen)
