"""Whatever state its index is in, `search` gives what a plain reading of the pages does."""

import gzip
import math
import random
from collections import Counter
from contextlib import suppress
from itertools import product

import pytest

from sitevec.features import open_store
from sitevec.features.base.urls import url_key
from sitevec.features.changes.settlement import begin_run
from sitevec.features.extraction.recipe import Recipe
from sitevec.features.store import postings
from sitevec.features.store.pages import PageWriter
from sitevec.features.store.postings import update_index
from sitevec.features.store.removal import forget_runs
from sitevec.features.store.runs import all_runs, stored_recipe
from sitevec.features.store.sqlite import SQLite
from sitevec.features.upgrades.opening import open_database
from sitevec.features.upgrades.reextraction import reextract

from support.cli import TESTS
from support.server import tree
from support.stores import KEEP_ALL_TEXT, add_run, html_page, page_record

WORDS = ["die", "the", "cats", "cat", *map("".join, product("bcd", repeat=3))]
URLS = [f"http://{host}.test/{n}" for host in "ab" for n in range(14)]
RECIPES = KEEP_ALL_TEXT, Recipe.from_dict({"noise": "off", "stem": True, "stop_words": ["bbb"]})


@pytest.fixture(autouse=True)
def small_segments(monkeypatch):
    for name, size in ("_FEWEST_PAGES", 2), ("_SEGMENT_PAGES", 7), ("_BLOCK_POSTINGS", 9):
        monkeypatch.setattr(postings, name, size)


def expected(opened, analyzer, query, top, **chosen):
    pages = list(opened.pages(fields=["url", "title", "language", "text", "groups"], **chosen))
    lengths = [len(page["title"]) + len(page["text"]) for page in pages]
    tfs = [Counter(page["groups"]["title"]) for page in pages]
    tfs = [tf + tf + Counter(page["groups"]["body"]) for tf, page in zip(tfs, pages, strict=True)]
    hits = []
    for page, tf, length in zip(pages, tfs, lengths, strict=True):
        score, norm = 0, 1.2 * (0.25 + 0.75 * length / max(sum(lengths) / len(pages), 1))
        for word in analyzer.terms(query, page["language"]):
            df = sum(word in other for other in tfs)
            idf = math.log(1 + (len(pages) - df + 0.5) / (df + 0.5))
            score += idf * tf[word] * 2.2 / (tf[word] + norm)
        hits += [(-round(score, 9), page["url"], pytest.approx(score, rel=1e-5))] * (score > 0)
    return [(url, score) for _, url, score in sorted(hits)[:top]]


def check(store, query, top=99, **chosen):
    with open_database(store) as db:
        analyzer = stored_recipe(db).analyzer
    with open_store(store) as opened:
        hits = [(hit["url"], hit["score"]) for hit in opened.search(query, top, **chosen)]
        assert hits == expected(opened, analyzer, query, top, **chosen), (query, chosen)
    return hits


def index(store):
    """Returns the segments."""
    with open_database(store, write=True) as db:
        update_index(db)
        return db.rows("SELECT id, pages FROM segments ORDER BY id")


class Killed(BaseException):
    pass


class History:
    """Each public method is something that can happen to a store."""

    def __init__(self, store, draw):
        self._store, self._draw, self._recipe = store, draw, KEEP_ALL_TEXT
        self.crawl(len(URLS))

    def _pages(self, count):
        draw, pages = self._draw, {}
        for url in draw.sample(URLS, count):
            # Few lengths and a short list of words make ties and copies.
            title, text = (draw.choices(WORDS, k=draw.choice(sizes)) for sizes in ((0, 2), (0, 9)))
            text += [WORDS[4]] * draw.choice([0] * 9 + [300])
            html = html_page(" ".join(title), " ".join(text))
            pages[url] = html.replace("lang=en", draw.choice(["lang=en", "lang=de", ""]))
        return pages

    def crawl(self, count=None):
        self.crawl_and_die_before_the_index(count)
        index(self._store)

    def crawl_and_die_before_the_index(self, count=None):
        draw = self._draw
        pages = self._pages(count or draw.choice([1, 3, 12]))
        lost, outside = draw.sample(URLS, 2), draw.sample(URLS, 2)
        rated = {url: draw.random() for url in pages}
        add_run(
            self._store, pages, remove=lost, outside=outside, relevance=rated, recipe=self._recipe
        )

    def crawl_and_die_inside_a_segment(self):
        self.crawl_and_die_before_the_index(20)
        with open_database(self._store, write=True) as db, suppress(Killed):
            write, calls = db.execute_many, iter([True, False])

            def die(sql, rows):
                if not next(calls):
                    write(sql, rows[:1])
                    raise Killed
                write(sql, rows)

            db.execute_many = die
            update_index(db)

    def leave_a_run_unfinished(self):
        with open_database(self._store, write=True) as db:
            with db.writing():
                writer = PageWriter(db, begin_run(db, "site"))
            # The second version of a page in one run takes the place of the first.
            for pages in self._pages(20), self._pages(20):
                with db.writing():
                    writer.save([page_record(*page, self._recipe) for page in pages.items()])
                update_index(db)

    def forget(self):
        with open_database(self._store, write=True) as db:
            forget_runs(db, self._draw.choice([1, 2]))

    def remove(self):
        with open_store(self._store) as opened:
            opened.remove(f"{self._draw.choice(URLS)}$", yes=True)

    def reextract(self):
        self._recipe = RECIPES[self._recipe == RECIPES[0]]
        with open_database(self._store, write=True) as db:
            reextract(db, self._recipe)
        index(self._store)


def test_hits_are_right_whatever_has_happened(store):
    draw = random.Random(int("://" in store))
    history, found = History(store, draw), 0
    events = [name for name in vars(History) if not name.startswith("_")]
    for event in draw.sample(events * 2, 2 * len(events)):
        getattr(history, event)()
        with open_database(store) as db:
            runs = [run.id for run in all_runs(db)]
        ways = {"match": "a.test|1$", "since": runs[-1], "min_relevance": 0.4, "unique": True}
        earlier, two = {"run": draw.choice(runs)}, dict(draw.sample(sorted(ways.items()), 2))
        for chosen in {}, earlier, earlier | {"match": ways["match"]}, two:
            query = " ".join(draw.sample(WORDS[:5], 2) + draw.sample(WORDS, 2))
            found += len(check(store, query, draw.choice([1, 5, 99]), **chosen))
    assert found > 100


def test_indexed_pages_are_not_scanned_and_stay_indexed_until_they_change(store, monkeypatch):
    pages = {url: html_page("Birds", f"heron {WORDS[n]}") for n, url in enumerate(URLS)}
    pages[URLS[0]] = html_page("Birds", "heron " * 70_000)  # more than two bytes can count
    add_run(store, pages)
    segments = index(store)
    with monkeypatch.context() as patch:
        patch.setattr(postings, "read", None)
        assert len(check(store, "heron")) == len(URLS)
        add_run(store, pages)
        assert index(store) == segments
    add_run(store, dict.fromkeys(URLS, html_page("Birds", "egret")))
    assert len(index(store)) == len(segments) == 4
    assert check(store, "heron") == []
    assert len(check(store, "egret")) == len(URLS)


def test_a_version_that_gets_a_forgotten_ones_id_does_not_get_its_words(tmp_path):
    add_run(store := str(tmp_path / "a.db"), dict.fromkeys(URLS, html_page(text="heron")))
    index(store)
    add_run(store, {}, remove=URLS[-1:])
    add_run(store, {})
    with open_database(store, write=True) as db:
        forget_runs(db, 1)
    add_run(store, {(new := "http://c.test/"): html_page(text="egret")})
    with open_database(store) as db:
        assert db.value("SELECT id FROM versions WHERE page = ?", url_key(new)) == len(URLS)
    assert [url for url, _ in check(store, "egret")] == [new]
    assert new not in dict(check(store, "heron"))


def test_a_forgotten_version_leaves_the_index_and_the_other_segments_stay(store):
    add_run(store, dict.fromkeys(URLS, html_page(text="heron")))
    index(store)
    add_run(store, {URLS[0]: html_page(text="egret")})
    add_run(store, {})
    before = index(store)
    with open_database(store, write=True) as db:
        forget_runs(db, 1)
        assert db.rows("SELECT id, pages FROM segments ORDER BY id") == before[1:]
        assert db.value("SELECT count(DISTINCT segment) FROM posting_blocks") == len(before) - 1
    assert len(check(store, "heron")) == len(URLS) - 1


def test_no_segment_that_had_any_version_of_an_erased_page_stays(store):
    add_run(store, dict.fromkeys(URLS, html_page(text="heron")))
    index(store)
    add_run(store, {URLS[0]: html_page(text="egret")})
    index(store)
    with open_store(store) as opened:
        opened.remove(f"{URLS[0]}$", yes=True)
    with open_database(store) as db:
        indexed = [stamp for segment in postings._segments(db) for stamp in segment.stamps]
        assert sorted(indexed) == postings._standing(db, 2, 1).tolist()
        owners = db.rows("SELECT DISTINCT segment FROM posting_blocks ORDER BY 1")
        assert owners == db.rows("SELECT id FROM segments ORDER BY 1")


@pytest.mark.parametrize("version", [1, 2])
@pytest.mark.parametrize("is_read_only", [False, True])
def test_an_upgrade_makes_the_index_unless_it_is_of_a_copy(
    tmp_path, monkeypatch, version, is_read_only
):
    released = TESTS / f"released/format-{version}.db.gz"
    (store := tmp_path / "old.db").write_bytes(gzip.decompress(released.read_bytes()))
    if is_read_only:  # Root may write any file.
        connect = SQLite._connect
        monkeypatch.setattr(SQLite, "_connect", lambda db, mode, write: connect(db, "ro", write))
    with open_database(store) as db:
        assert bool(db.rows("SELECT 1 FROM segments")) != is_read_only
    with open_store(store) as opened:
        assert check(store, next(opened.pages())["text"])


def test_a_crawl_ends_by_indexing_its_pages(serve, sitevec_on_each_store):
    sitevec = sitevec_on_each_store
    (sitevec.folder / "small.py").write_text(
        "from sitevec.features.store import postings\npostings._FEWEST_PAGES = 2\nclass Small: ..."
    )
    sitevec.crawl(serve(tree(5)).url(), "-s", 'EXTENSIONS={"small.Small": 0}')
    assert sitevec.query("SELECT count(*) FROM segments") == [(1,)]
