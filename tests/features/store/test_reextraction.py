"""However many processes do it, `reextract` gives what `extract()` does."""

import os
import shutil

import pytest

from sitevec.features import extract, open_store
from sitevec.features.base.errors import StoreError
from sitevec.features.extraction.recipe import Recipe
from sitevec.features.upgrades.opening import open_database
from sitevec.features.upgrades.reextraction import reextract

from support.stores import add_run
from support.topics import Magazine

PAGES = {f"http://a.test/{n}": html for n, html in enumerate(Magazine(30).routes.values())}


def rebuild(store, workers, **settings):
    with open_database(store, write=True) as db:
        reextract(db, Recipe.from_dict(settings), workers=workers)


def test_the_store_is_the_same_with_any_number_of_workers(tmp_path):
    settings = {"stem": True, "custom_groups": {"heading": {"css": "h1"}}}
    add_run(one := tmp_path / "one.db", PAGES)
    add_run(one, {url: f"{PAGES[url]}<p>Corrected" for url in list(PAGES)[::7]})
    dumps = []
    for store, workers in (shutil.copy(one, tmp_path / "three.db"), 3), (one, 1):
        rebuild(store, workers, **settings)
        with open_database(store) as db:
            dumps.append([db.rows(f"SELECT * FROM {t}") for t in ("terms", "versions", "bodies")])
    assert dumps[0] == dumps[1]
    with open_store(one) as opened:
        for page in opened.pages(fields=["url", "text", "groups"], run=1):
            features = extract(PAGES[page["url"]], page["url"], **settings)
            assert (page["text"], page["groups"]) == (features.text, features.groups)


def test_other_processes_do_the_work_and_a_failure_names_its_page(store):
    add_run(store, PAGES)
    rebuild(store, 2, stem=True, custom_groups={"pid": "support.groups.process_id"})
    with pytest.raises(StoreError, match=r"nothing was changed: .* http://a.test/40: division"):
        rebuild(store, 2, custom_groups={"odd": "support.groups.fail_on_page_40"})
    with open_store(store) as opened:
        pids = {pid for page in opened.pages(fields=["groups"]) for pid in page["groups"]["pid"]}
    assert len(pids - {str(os.getpid())}) == len(pids) == 2
