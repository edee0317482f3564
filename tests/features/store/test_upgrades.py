"""What the migration to format 3 works out, and what must stay the same across upgrades."""

import gzip
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from sitevec.features import open_store
from sitevec.features.base.errors import InputError
from sitevec.features.base.urls import absolute, fingerprint, url_key
from sitevec.features.extraction.recipe import Recipe
from sitevec.features.store.removal import removed_among
from sitevec.features.store.runs import stored_recipe
from sitevec.features.upgrades import format_1
from sitevec.features.upgrades.opening import open_database

from support.stores import add_run, html_page

RELEASED = Path(__file__).parents[2] / "released"
CARET, ESCAPED = "http://a.test/x^2", "http://a.test/x%5E2"


def released(version, folder):
    path = folder / "old.db"
    path.write_bytes(gzip.decompress((RELEASED / f"format-{version}.db.gz").read_bytes()))
    return path


def respell(path, urls):
    """Give current pages these URLs, keyed as they are spelt."""
    with closing(sqlite3.connect(path)) as db, db:
        for url, (key,) in zip(urls, db.execute("SELECT key FROM pages").fetchall(), strict=False):
            new = fingerprint(url)
            db.execute("UPDATE pages SET key = ? WHERE key = ?", (new, key))
            db.execute("UPDATE versions SET page = ?, url = ? WHERE page = ?", (new, url, key))


def test_a_urls_key_does_not_depend_on_the_release_of_its_parser():
    """A library that escapes other characters would give stored pages new keys."""
    marks = "!\"$&'()*+,-.:;<=>@[]^_`{|}~"
    url = absolute(f"http://a.test/{marks}?{marks}")
    path, query = "!%22$&'()*+,-.:;%3C=%3E@[]%5E_%60%7B|%7D~", "!%22$&%27()*+,-.:;%3C=%3E@[]^_`{|}~"
    assert url == f"http://a.test/{path}?{query}"
    assert url_key(CARET) == url_key(ESCAPED) == fingerprint(ESCAPED)


@pytest.mark.parametrize("urls", [[CARET], [ESCAPED], [CARET, ESCAPED]])
def test_a_page_with_a_caret_is_stored_once_however_it_was_keyed(urls, tmp_path):
    respell(path := released(2, tmp_path), urls)
    with open_store(path) as store:
        assert [page["url"] for page in store.pages(match="a.test/x")] == sorted(urls)
    with open_database(path) as db:
        recipe = stored_recipe(db)
    add_run(path, {ESCAPED: html_page("Squares")}, recipe=recipe)
    with open_store(path) as store:
        assert [page["title"] for page in store.pages(match="a.test/x")] == ["Squares"]


def test_an_erased_page_with_a_caret_stays_erased(tmp_path):
    with closing(sqlite3.connect(path := released(2, tmp_path))) as db, db:
        db.execute("INSERT INTO removed VALUES (?, 0)", (fingerprint(CARET),))
        db.execute(
            "UPDATE frontier SET url = ? WHERE id = (SELECT max(id) FROM frontier)", (CARET,)
        )
    with open_database(path) as db:
        assert removed_among(db, [url_key(ESCAPED)])


def test_format_1_gets_its_texts_and_passages_and_a_long_wait_is_announced(
    tmp_path, monkeypatch, caplog
):
    monkeypatch.setattr(format_1, "_MANY_PAGES", 1)
    with open_store(path := released(1, tmp_path)) as store:
        changed = [each for each in store.changes(2) if each["change"] == "changed"]
        assert changed
        assert all(each["diff"] for each in changed)
        with pytest.raises(InputError, match="URLs of run 1 were not kept"):
            list(store.urls(run=1))
        last = list(store.urls())
    assert caplog.text.count("from an older release") == 1
    with open_database(path) as db:
        assert db.rows("SELECT id FROM bodies WHERE text IS NULL") == []
        recipe = stored_recipe(db)
    run = add_run(path, {}, recipe=recipe)
    with open_store(path) as store:
        assert list(store.urls(run=run - 1)) == last


def test_reextract_keeps_the_settings_that_are_not_given(sitevec):
    def settings_after(*words):
        sitevec.run("reextract", *words)
        with open_database(sitevec.store) as db:
            recipe = stored_recipe(db)
        return recipe.noise, recipe.analyzer.stem, recipe.analyzer.digits

    add_run(sitevec.store, {"http://a.test/": html_page("Otters", "Swimming otters")})
    assert settings_after("-s", "SITEVEC_STEM=True") == ("off", True, False)
    assert settings_after("-s", "SITEVEC_DIGITS=True") == ("off", True, True)
    assert settings_after("-s", "SITEVEC_STEM=False") == ("off", False, True)


@pytest.mark.parametrize(
    "location", ["host=127.0.0.1 password=hush", "password = 'hush' user=x", "host=h dbname=hush"]
)
def test_a_list_of_keywords_is_refused_and_not_shown(location, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match="not a list of keywords") as error:
        open_database(location, create=True)
    assert "hush" not in str(error.value)
    assert list(tmp_path.iterdir()) == []
    open_database("host=a.db", create=True).close()


def test_a_stored_recipe_gets_the_groups_that_its_pipelines_have_gained():
    earlier = Recipe.from_dict({"version": 1, "groups": ["title", "image"]})
    assert earlier.groups == {"title", "image", "resource", "script"}
