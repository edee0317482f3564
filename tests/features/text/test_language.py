import pytest

from sitevec.features.page.document import Page

GERMAN = "Der Hund ist nicht im Haus, weil er mit den Kindern auf der Wiese spielt."


def language(html):
    return Page(html, "https://a.org/").language


@pytest.mark.parametrize(
    ("markup", "code"),
    [
        ("<html lang=pt-BR>", "pt"),
        ("<html xml:lang=' FR '>", "fr"),
        ("<html lang=iw>", "he"),
        ("<html lang=fi><meta name=language content=sv>", "fi"),
        ("<meta http-equiv=Content-Language content=es>", "es"),
        ("<meta property=og:locale content=it_IT>", "it"),
        *[(f"<html lang{value}>", "de") for value in ("", "=''", "=und", "='{{ lang }}'")],
        ("<meta http-equiv=content-language content='en, fr'>", "de"),
    ],
)
def test_declared_else_detected(markup, code):
    assert language(f"{markup}<p>{GERMAN}") == code


@pytest.mark.parametrize(
    ("code", "text"),
    [
        ("en", "The dog is not in the house, because it plays with the children."),
        ("fr", "Le chien n'est pas dans la maison, car il joue avec les enfants."),
        ("es", "El perro no está en la casa porque juega con los niños."),
        ("pt", "O cão não está em casa porque brinca com as crianças."),
        ("nl", "De hond is niet in het huis, omdat hij met de kinderen speelt."),
        ("pl", "Psa nie ma w domu, ponieważ bawi się z dziećmi na łące."),
        ("ru", "Собаки нет в доме, потому что она играет с детьми."),
        ("uk", "Собаки немає вдома, тому що вона грається з дітьми."),
        ("ar", "الكلب ليس في البيت لأنه يلعب مع الأطفال"),
        ("hi", "कुत्ता घर में नहीं है क्योंकि वह बच्चों के साथ खेल रहा है"),
        ("el", "Καλημέρα κόσμε"),
        ("ja", "東京の天気"),
        ("zh", "使用 apt 安装软件包"),
        ("ko", "서울 날씨"),
        ("th", "สวัสดีครับ"),
        (None, "Red fox die cast"),
        (None, "x = y + e * i + a"),
        (None, "12345"),
    ],
)
def test_detected(code, text):
    assert language(f"<p>{text}") == code


def test_only_visible_text_counts():
    english = "if this is the one that we have, then do it with them " * 50
    assert language(f"<script>{english}</script><style>{english}</style><p>{GERMAN}") == "de"
