"""The rules of the layout that import-linter cannot see."""

import ast
import re
from collections import defaultdict
from pathlib import Path

import pytest

from sitevec.features.store.removal import Erasable
from sitevec.features.upgrades.opening import open_database

ROOT = Path(__file__).parent.parent
SOURCES = {
    path.relative_to(ROOT): path.read_text()
    for top in ("crawler", "features")
    for path in (ROOT / top).rglob("*.py")
}
MIGRATION = Path("features/upgrades/steps.py")  # It brings every package's tables up to date.


@pytest.fixture
def db(tmp_path):
    with open_database(tmp_path / "new.db", create=True) as db:
        yield db


def tables(db):
    return {name for (name,) in db.rows("SELECT name FROM sqlite_master WHERE type = 'table'")}


def package_of(path):
    """The rewriting of a whole store, in upgrades/, counts as the store's own work."""
    return str(path.parent).replace("features/upgrades", "features/store")


def test_each_table_is_named_in_one_package(db):
    named = re.compile(r'(?:\b(?:FROM|INTO|JOIN|UPDATE) |(?:insert|update)_in_turn\(\s*")(\w+)')
    packages = defaultdict(set)
    for path, source in SOURCES.items():
        for table in named.findall(source) if path != MIGRATION else ():
            packages[table].add(package_of(path))
    assert {table: packages[table] for table in tables(db) if len(packages[table]) != 1} == {}


def test_remove_knows_every_table_that_can_hold_a_pages_text_or_url(db):
    """Add a new table to the view `erasable`, or list it here."""
    numbers_and_hashes = {
        "counters",
        "echoes",
        "removed",
        "run_starts",
        "shared_folders",
        "url_patterns",
        "workers",
    }
    given_by_the_user = {"recipes", "runs", "schedules"}
    erased_when_unused = {"bodies", "labels", "seed_lines", "terms"}
    erasable = db.rows("SELECT kind, table_name, column_name FROM erasable")
    for kind, table, column in erasable:
        db.rows(f"SELECT {column or '*'} FROM {table}")
        assert kind in set(Erasable)
    left = tables(db) - {table for _, table, _ in erasable}
    assert left == numbers_and_hashes | given_by_the_user | erased_when_unused


def test_only_the_tables_owners_run_sql():
    methods = r"rows?|value|execute|execute_many|among|mapping|stream|\w+_(in_turn|of_each|missing)"
    call = re.compile(rf"db\.({methods})\(")
    owners = ("features/store", "crawler/frontier/tables")
    others = {
        str(path)
        for path, source in SOURCES.items()
        if call.search(source) and package_of(path) not in owners
    }
    assert others == {
        "crawler/focus/site/members.py",
        "crawler/focus/topic/storage.py",
        "crawler/frontier/cycle/registry.py",
        "crawler/schedules/schedule_table.py",
        "crawler/stand_ins/tables.py",
    }


def imported_names(source):
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import | ast.ImportFrom):
            module = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            yield from (module + alias.name for alias in node.names)


def test_nothing_private_is_imported_from_scrapy():
    is_private = re.compile(r"(scrapy|twisted)\b.*\._(?!_)").match
    examples = "import scrapy.utils._a\nfrom scrapy import (\n    Item,\n    _b,\n)"
    assert len(list(filter(is_private, imported_names(examples)))) == 2
    names = (name for source in SOURCES.values() for name in imported_names(source))
    assert list(filter(is_private, names)) == []


def test_no_class_name_is_defined_twice():
    paths = defaultdict(list)
    for path, source in SOURCES.items():
        for node in ast.walk(ast.parse(source)):
            if isinstance(node, ast.ClassDef):
                paths[node.name].append(str(path))
    del paths["Command"]  # Each command's module has one, as in Scrapy.
    assert {name: found for name, found in paths.items() if len(found) > 1} == {}
