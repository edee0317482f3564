import pytest

from sitevec.features.page.document import Page
from sitevec.features.text.language import _detector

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


PROSE = {
    "en": "We are a small family firm, and we have built boats of oak on this river for more than forty years. If you would like to see how they are made, you can visit the yard on any day of the week, and one of us will show you round.",
    "de": "Wir sind ein kleiner Familienbetrieb und bauen seit mehr als vierzig Jahren Boote aus Eiche an diesem Fluss. Wenn Sie sehen möchten, wie sie entstehen, können Sie die Werft an jedem Tag der Woche besuchen, und einer von uns führt Sie herum.",
    "es": "Somos una pequeña empresa familiar y construimos barcos de roble en este río desde hace más de cuarenta años. Si quiere ver cómo se hacen, puede visitar el astillero cualquier día de la semana, y uno de nosotros se lo enseñará con mucho gusto.",
    "pt": "Somos uma pequena empresa familiar e construímos barcos de carvalho neste rio há mais de quarenta anos. Se você quiser ver como eles são feitos, pode visitar o estaleiro em qualquer dia da semana, e um de nós vai mostrar tudo com muito gosto.",
    "ru": "Мы небольшая семейная фирма и уже более сорока лет строим на этой реке лодки из дуба. Если вы хотите увидеть, как их делают, то можете прийти на верфь в любой день недели, и кто-нибудь из нас всё вам покажет, когда будет свободен.",
    "uk": "Ми невелика родинна фірма і вже понад сорок років будуємо на цій річці човни з дуба. Якщо ви хочете побачити, як їх роблять, то можете прийти на верф у будь-який день тижня, і хтось із нас усе вам покаже, коли буде вільний.",
    "ja": "私たちは小さな家族経営の会社で、四十年以上にわたってこの川で樫の木の船を造ってきました。船がどのように造られるかをご覧になりたい方は、いつでも造船所にお越しください。",
    # It has no stop list, so only the detector knows it.
    "sw": "Sisi ni kampuni ndogo ya familia, na tumejenga mashua za mbao kwenye mto huu kwa zaidi ya miaka arobaini. Ikiwa ungependa kuona jinsi zinavyotengenezwa, unaweza kutembelea karakana yetu siku yoyote ya wiki, na mmoja wetu atakuonyesha kila kitu kwa furaha.",
}  # fmt: skip


@pytest.mark.parametrize("label", ["", "en-US", "de", "es", "ru", "utf-8"])
@pytest.mark.parametrize("code", PROSE)
def test_enough_text_overrules_the_label(code, label):
    assert language(f"<html lang='{label}'><p>{PROSE[code]}") == code


@pytest.mark.parametrize(("label", "code"), [("br", "pt"), ("ch", "de"), ("lu", "de")])
def test_a_countrys_code_that_names_another_language_is_overruled(label, code):
    assert language(f"<html lang={label}><p>{PROSE[code]}") == code


@pytest.mark.parametrize(
    "frame",
    ["<nav>{}</nav>", "<footer>{}</footer>", "<div id=Cookie-law>{}</div>", "<pre>{}</pre>", "<p><a href=/>{}</a>"],
)  # fmt: skip
@pytest.mark.parametrize(("content", "around"), [("de", "en"), ("en", "de")])
def test_the_content_decides_and_not_what_is_around_it(frame, content, around):
    page = f"{frame.format(PROSE[around] * 2)}<p>{PROSE[content]}"
    assert language(f"<html lang={content}>{page}") == content
    assert language(f"<html lang={around}>{page}") == content


@pytest.mark.parametrize(
    ("label", "text"),
    [
        pytest.param("en", "Ana de la Vega, Jan van der Berg, Luc Le Blanc, Rui dos Santos, Eva von Stein, " * 9, id="names"),
        pytest.param("de", "x = load(path); y = sort(x, key=len); print(y[0], sep=tab) " * 9, id="code"),
        pytest.param("en", "Lorem ipsum dolor sit amet, consectetur adipiscing elit, sed do eiusmod tempor incididunt ut labore et dolore magna aliqua. " * 5, id="filler"),
        pytest.param("en", f"{PROSE['en']} {PROSE['de']} {PROSE['en']} {PROSE['en']}", id="a quotation"),
        pytest.param("de", f"{PROSE['de']} {PROSE['en']} " * 3, id="half translated"),
        pytest.param("ast", PROSE["es"], id="a relative that is not known"),
        pytest.param("sw", PROSE["sw"], id="no stop list"),
        pytest.param("en", "", id="no text"),
    ],
)  # fmt: skip
def test_a_label_that_may_be_right_stands(label, text):
    assert language(f"<html lang={label}><p>{text}") == label


def test_usual_pages_do_not_load_the_detector():
    code = "<p>" + "os.path.join(base_dir, name) create-table-stmt " * 20
    pages = [code, *(f"<html lang=en><p>{PROSE[each]}" for each in ("en", "de", "es"))]
    _detector.cache_clear()
    assert list(map(language, pages)) == [None, "en", "de", "es"]
    assert _detector.cache_info().currsize == 0


def test_an_untranslated_page_is_english_under_any_label():
    assert language(f"<html lang=sw><p>{PROSE['en']}") == "en"
