import unicodedata
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sitevec.features.text.tokens import count_words, words


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Red_fox, 42 RUNS; utf8", "red fox runs utf"),
        ("“It’s”—fine\xa0now", "it s fine now"),
        ("किताब पानी", "किताब पानी"),
        ("İzmir I\u0307ZMIR", "izmir izmir"),
        ("hy\xadphen zero\u200bwidth", "hyphen zero width"),
        ("می\u200cشود كتـــاب", "میشود كتاب"),
        ("الْقَارِبُ ٱلْقَارِب هٰذا أَيْضًا", "القارب القارب هذا أيضا"),
        ("آمن أمن امن", "آمن أمن امن"),
        ("שָׁלוֹם \ufb2aלום בֵּית־סֵפֶר", "שלום שלום בית ספר"),
        ("צה\"ל צה״ל ג'ירפה \"שלום\",'בית'", "צהל צהל גירפה שלום בית"),
        ("м'ясо М’ЯСО мʼясо м`ясо сям'я з'їзд", "мясо мясо мясо мясо сямя зїзд"),
        (
            "'хліб' 'яйця' д'Арк email'е кафе\"Юг\" сад\"Юг\"",
            "хліб яйця д арк email е кафе юг сад юг",
        ),
        ("за\u0301мок ѓавол мой ёж", "замок ѓавол мой ёж"),
        ("café cafe\u0301 CAFÉ", "café café café"),
        ("instal·lar a·b", "installar a b"),
        ("Straße ΟΔΟΣ οδος", "strasse οδοσ οδοσ"),
        ("ﬁne Ｗｉｄｅ 𝐁old x² Java™", "fine wide bold x java"),
        ("❤\ufe0f 1\u20e3 \u0301 a\0b\ud800c", "a b c"),
        ("東京の天気", "東京 の 天気"),
        ("北京天气Linux系统", "北京 京天 天气 linux 系统"),
        ("ｺﾝﾋﾟｭｰﾀｰ・ゲーム人々", "コンピューター ゲーム 人々"),
        ("วันนี้", "วัน นนี้"),
        ("서울 날씨", "서울 날씨"),
        (f"{'a' * 101} {'é' * 101} ok", "ok"),
        ("z" + "\u0301\u0316" * 50_000 + " ok", "z ok"),
    ],
    ids=lambda value: ascii(value[:12]),
)
def test_words(text, expected):
    assert words(text) == expected.split()


@settings(derandomize=True, deadline=None, max_examples=300)
@given(
    st.lists(st.integers(0, 0x3100).map(chr)).map("".join)
    | st.text("aIİı é\u0301\u0307\xad’東のカーวั่1ß")
)
def test_properties(text):
    found = words(text)
    assert count_words(text) == Counter(found)
    assert words(unicodedata.normalize("NFD", text)) == found
    assert words(f"{text} {text}") == found * 2
    assert all(unicodedata.category(character)[0] in "LM" for character in "".join(found))
