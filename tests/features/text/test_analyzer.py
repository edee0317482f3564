import subprocess
import sys

import pytest

from sitevec.features.text.analyzer import Analyzer
from sitevec.features.text.stopwords import listed_languages, stop_words


@pytest.mark.parametrize(
    ("text", "language", "terms"),
    [
        ("The fox doesn't see the foxes, Fox", None, {"fox": 2, "see": 1, "foxes": 1}),
        ("die Katze außer the", "de", {"katze": 1, "the": 1}),
        ("die the", "sw", {"die": 1}),
        ("ikke katt", "nb", {"katt": 1}),
        ("l'été", "fr", {}),
        ("ΤΗΣ γάτας", "el", {"γάτασ": 1}),
        ("فِي الْقَارِبِ القارب", "ar", {"القارب": 2}),
        ("ışık Işık IŞIK NASIL ılık ILIK Irmak", "tr", {"ışık": 3, "ılık": 2, "ırmak": 1}),
        ("İzmir'in İZMİR I\u0307ZMI\u0307R", "tr", {"izmir": 3, "in": 1}),
        ("SINIR sınır SİNİR sinir", "tr", {"sınır": 2, "sinir": 2}),
        (
            "IBM Instagram BIOS LINUX Italy",
            "tr",
            dict.fromkeys(["ibm", "instagram", "bios", "linux", "italy"], 1),
        ),
        ("QIZIL qızıl", "az", {"qızıl": 2}),
        ("ILIK Irish", "en", {"ilik": 1, "irish": 1}),
        ("東京の天気です", "ja", {"東京": 1, "天気": 1}),
    ],
)
def test_terms(text, language, terms):
    assert Analyzer().terms(text, language) == terms


def test_stop_lists_hold_function_words_only():
    assert len(listed_languages()) >= 24
    for language in listed_languages():
        assert len(stop_words(language)) >= 20
        assert not stop_words(language) & {"computer", "research", "web", "information", "home"}


def test_own_stop_words_are_normalised_like_the_text():
    analyzer = Analyzer(extra_stop_words=frozenset({"CAFE\u0301", "Straße", "e-mail"}))
    assert analyzer.terms("café STRASSE e-mail open", "en") == {"open": 1}


def test_stems():
    stemming = Analyzer(stem=True)
    assert stemming.terms("the running runs", None) == {"run": 2}
    assert stemming.terms("Katzen Katze", "de") == {"katz": 2}
    assert stemming.terms("running", "sw") == {"running": 1}


def test_a_word_that_is_typed_in_several_ways_is_one_term():
    terms = Analyzer().terms
    assert terms("İstanbul Istanbul ISTANBUL Istakoz", "tr") == {"istanbul": 3, "ıstakoz": 1}
    assert terms("کتابی كتابي", "fa") == {"کتابی": 2}
    assert terms("كتابي", "ar") == {"كتابي": 1}
    assert terms("o'zbek O‘zbek oʻzbek 'kitob'", "uz") == {"oʻzbek": 3, "kitob": 1}


def test_stemming_without_its_extra_is_an_error():
    program = (
        "import sys; sys.modules['Stemmer'] = None\n"
        "from sitevec.features.text.analyzer import Analyzer\n"
        "print(Analyzer().terms('runs', 'en')); Analyzer(stem=True)"
    )
    result = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert result.stdout == "{'runs': 1}\n"
    assert "sitevec[stem]" in result.stderr
