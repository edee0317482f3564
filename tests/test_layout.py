"""The rules of the layout that import-linter cannot see."""

import re
from collections import defaultdict
from pathlib import Path

from sitevec.features.upgrades.opening import open_database

ROOT = Path(__file__).parent.parent
SOURCES = {
    path.relative_to(ROOT): path.read_text()
    for top in ("crawler", "features")
    for path in (ROOT / top).rglob("*.py")
}
# The uses of another package's tables that the manual gives reasons for.
TRESPASSES = r"features/store/(urls\.py frontier$|removal\.py )"


def tables(folder):
    with open_database(folder / "new.db", create=True) as db:
        return {name for (name,) in db.rows("SELECT name FROM sqlite_master WHERE type = 'table'")}


def test_each_table_is_named_in_one_package(tmp_path):
    packages = defaultdict(set)
    for path, source in SOURCES.items():
        for table in re.findall(r"\b(?:FROM|INTO|JOIN|UPDATE) (\w+)", source):
            if not re.match(TRESPASSES, f"{path} {table}"):
                packages[table].add(str(path.parent))
    assert {table: packages[table] for table in tables(tmp_path) if len(packages[table]) != 1} == {}


def test_remove_knows_every_table_that_can_hold_a_pages_text_or_url(tmp_path):
    """Erase a new table in features/store/removal.py, or list it here."""
    numbers_and_hashes = {"counters", "echoes", "removed", "url_patterns", "workers"}
    given_by_the_user = {"recipes", "runs", "schedules"}
    source = SOURCES[Path("features/store/removal.py")]
    erased = re.findall(r'(?:"(?=\w+")|DELETE FROM |UPDATE )(\w+)', source)
    assert tables(tmp_path) - set(erased) == numbers_and_hashes | given_by_the_user


def test_only_the_tables_owners_run_sql():
    call = re.compile(r"db\.(rows?|value|execute|execute_many|among|mapping|stream)\(")
    owners = ("features/store/", "crawler/frontier/")
    others = {
        str(path)
        for path, source in SOURCES.items()
        if call.search(source) and not str(path).startswith(owners)
    }
    assert others == {
        "crawler/focus/site/members.py",
        "crawler/focus/topic/storage.py",
        "crawler/schedules/schedule_table.py",
        "crawler/stand_ins/tables.py",
    }


def test_nothing_private_is_imported_from_scrapy():
    private = re.compile(r"from (?:scrapy|twisted)[\w.]*(?:\._| import (?:.*, )?_)")
    assert [str(path) for path, source in SOURCES.items() if private.search(source)] == []
