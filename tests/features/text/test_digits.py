import pickle
import random

import pytest

from sitevec.features import extract
from sitevec.features.extraction.recipe import Recipe
from sitevec.features.text.analyzer import Analyzer
from sitevec.features.text.tokens import words, words_with_digits


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("log4j, H5N1 and B₁₂: 404.", "log4j h5n1 and b12 404"),
        ("CVE‑2024‑3094-related", "cve 2024 3094 related cve-2024-3094"),
        ("Python 3.11.In 10-year", "python 3.11 in 10 year"),
        ("٢٠٢٤ ２０２４年 Ｈ５Ｎ１病毒", "2024 2024 年 h5n1 病毒"),
        ("Ту-154 note¹ Straße5", "ту 154 ту-154 note strasse5"),
        ("a" * 200 + "1 " + "1" * 200, ""),
    ],
)
def test_words_with_digits(text, expected):
    assert words_with_digits(text) == expected.split()


def test_text_without_digits_gives_the_usual_words():
    rng = random.Random(0)
    for _ in range(300):
        text = "".join(rng.choices("aB-. é\u0301\xadİß北京ホＡµ．\u2011कि", k=12))
        assert words_with_digits(text) == words(text), text


def test_every_group_of_words_keeps_them_only_if_asked():
    page, url = "<title>H5N1</title><p>the log4j bugs 1990s", "http://a.example/b12"
    groups = extract(page, url, "off", digits=True, stem=True, stop_words=["h5n1"]).groups
    assert (groups["title"], groups["body"]) == ({}, {"log4j": 1, "bug": 1, "1990s": 1})
    assert "b12" in groups["url"]
    assert extract(page, url, "off").groups["body"].keys() >= {"log", "j"}


def test_recipes_from_before_the_setting_have_no_digits():
    old = Analyzer()
    del vars(old)["digits"]
    assert pickle.loads(pickle.dumps(old)).terms("log4j", "de") == {"log": 1, "j": 1}
    differences = Recipe.from_dict({}).differences(Recipe.from_dict({"digits": True}))
    assert differences == ["digits false, not true"]
