import math
import random
from itertools import product

import pytest

from sitevec.features import open_store
from sitevec.features.extraction.recipe import Recipe
from sitevec.features.store.vocabulary import counts_of, pack

from support.stores import add_run, html_page

A, B, C = (f"http://a.test/{name}" for name in "abc")
WORDS = ["".join(letters) for letters in product("bcdfgk", repeat=3)]


def search(store, words, **options):
    with open_store(store) as opened:
        return list(opened.search(words, **options))


def found(store, words, **options):
    return [hit["url"] for hit in search(store, words, **options)]


def test_scores_are_bm25(store):
    draw = random.Random(0)
    pages = {
        f"http://a.test/{n}": [draw.choices(WORDS[:30], k=k) for k in (2, draw.randrange(1, 60))]
        for n in range(40)
    }
    add_run(store, {url: html_page(*map(" ".join, parts)) for url, parts in pages.items()})
    lengths = {url: sum(len(" ".join(part)) for part in parts) for url, parts in pages.items()}
    expected = dict.fromkeys(pages, 0)
    for word in WORDS[:2]:
        tf = {url: 2 * title.count(word) + body.count(word) for url, (title, body) in pages.items()}
        df = sum(map(bool, tf.values()))
        for url in pages:
            norm = 1.2 * (0.25 + 0.75 * lengths[url] * 40 / sum(lengths.values()))
            idf = math.log(1 + (40 - df + 0.5) / (df + 0.5))
            expected[url] += idf * tf[url] * 2.2 / (tf[url] + norm)
    hits = search(store, f"{WORDS[0]} {WORDS[1].upper()} unknown", top=99)
    scores = {hit["url"]: hit["score"] for hit in hits}
    assert scores == pytest.approx({url: s for url, s in expected.items() if s}, rel=1e-5)
    assert list(scores.values()) == sorted(scores.values(), reverse=True)
    assert search(store, " ".join(WORDS[:2])) == hits[:10]


def test_one_chinese_character_is_found_amid_others(store):
    long = "今天天气很好。" * 60 + "我的小猫喜欢鱼。"
    pages = {A: ("宠物", long), B: ("猫", "猫咪和花猫。"), C: ("宠物", "我的小狗喜欢骨头。")}
    add_run(store, {url: html_page(*parts) for url, parts in pages.items()})
    assert found(store, "猫") == [B, A]
    assert "小猫" in search(store, "猫")[1]["snippet"]
    assert found(store, "小猫") == [A]
    assert found(store, "马") == []


def test_each_page_is_asked_with_its_own_stop_words_and_stems(store, caplog):
    german = "<html lang=de><p>Die Katzen schlafen in Häusern."
    recipe = Recipe.from_dict({"noise": "off", "stem": True, "stop_words": ["old"]})
    add_run(store, {A: html_page(text="Old cats die running."), B: german}, recipe=recipe)
    assert found(store, "runs") == found(store, "die") == [A]
    assert found(store, "HAUS") == [B]
    assert found(store, "walrus") == []
    assert not caplog.messages
    assert found(store, "old in 12") == []
    assert "only stop words" in caplog.text


def test_the_snippet_is_where_most_of_the_words_are(store):
    filler = " ".join(WORDS)
    text = f"An otter. {filler} The otter eats a Dürer print. {filler}"
    add_run(
        store,
        {A: html_page(text=text), B: html_page("Otter"), C: html_page(text="山" * 500 + "東京都")},
    )
    first, second = search(store, "otter dürer")
    assert "otter eats a Dürer" in first["snippet"]
    assert f" {first['snippet']} " in text
    assert len(first["snippet"]) <= 202
    assert (second["title"], second["snippet"]) == ("Otter", "")
    assert search(store, "東京")[0]["snippet"].endswith("東京都")


def test_only_the_chosen_pages_are_searched(store):
    add_run(store, {A: html_page(text="fox"), B: html_page(text="fox")})
    add_run(store, {A: html_page(text="owl")})
    assert found(store, "fox") == [B]
    assert found(store, "fox", run=1) == [A, B]
    assert found(store, "fox", run=1, unique=True) == [A]
    assert found(store, "owl", run=1) == found(store, "fox", match="c$") == []


def test_counts_are_not_found_in_bytes_that_only_look_like_an_id():
    draw = random.Random(0)
    ids = [int.from_bytes(bytes(each), "little") for each in product(range(3), repeat=4)]
    vectors = [
        {term: draw.randint(1, most) for term in draw.sample(ids, draw.randrange(40))}
        for most in (2, 300, 70_000) * 40
    ]
    table = counts_of([pack(list(v), list(v.values())) for v in vectors], ids)
    assert table.tolist() == [[vector.get(term, 0) for term in ids] for vector in vectors]
