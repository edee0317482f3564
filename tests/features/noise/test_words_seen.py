"""A block's text has the words that a reader sees: no more, and none joined."""

import json

import pytest

from sitevec.features import extract
from sitevec.features.noise.verdicts import Noise
from sitevec.features.page.blocks import segment
from sitevec.features.page.document import Page

URL = "https://example.org/"
STORY = [
    "The ferry between the two harbours will run again from May, eleven years after it stopped.",
    "Crossings will take twelve minutes, against most of an hour by road & rail.",
]
PARAGRAPHS = "".join(f"<p>{each}</p>" for each in STORY)
KATEX = """<span class="katex"><span class="katex-mathml"><math><semantics><mrow>{}</mrow>
<annotation>\\tex</annotation></semantics></math></span><span class="katex-html"
aria-hidden="true"><span class="mord">drawn</span></span></span>"""


def texts(html):
    return segment(Page(html, URL)).texts


def shell(data, body='<nav><a href="/">Home</a></nav><div id="root"></div><footer>© Us</footer>'):
    return f'<title>Ferry</title><script type="application/ld+json">{data}</script>{body}'


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        ('<span class="badge">Oak</span><span class="badge">Ash</span>', "Oak Ash"),
        ('<span class="t">python</span><span class="t">rust</span>', "python rust"),
        ('<span class="badge">東京</span><span class="badge">大阪</span>', "東京 大阪"),
        ('Inbox<span class="ui-chip">new</span>today', "Inbox new today"),
        ("<b>Size</b><i>Large</i>", "Size Large"),
        ('By<a href="/ann">Ann</a><time>4 May</time>', "By Ann 4 May"),
        ('<code><span class="line">x = a</span><span class="line">b()</span></code>', "x = a b()"),
        ('<span style="display: block">a</span><span style="display: block">b</span>', "a b"),
        ('<i class="material-icons">home</i>Start', "Start"),
        ('Next<span class="material-symbols-outlined">arrow_forward</span>page', "Next page"),
        ('<span class="icon" aria-hidden="true">search</span>Find', "Find"),
        ("mail<mat-icon>call</mat-icon>phone<svg></svg>fax<img>post", "mail phone fax post"),
        ('Read more<span class="sr-only">about ferries</span>', "Read more"),
        ('the<span style="display:none">spam</span> end<b hidden>x</b>', "the end"),
        ('gates<sup><a href="#n">a</a></sup> leak<sup>12</sup>badly', "gates a leak 12 badly"),
        ("1<sup>1</sup>/<sub>2</sub> cups, 10<sup>3</sup>", "1 1/2 cups, 10 3"),
        ('<span class="num">3</span><span class="den">4</span>', "3 4"),
        ("a <math><mfrac><mi>rise</mi><mi>run</mi></mfrac></math> b", "a rise run b"),
        ("a " + KATEX.format("<mi>d</mi><mi>e</mi><mi>p</mi>") + " b", "a dep b"),
        ('a <span style="display: none"><math><mi>x</mi></math></span><img> b', "a x b"),
    ],
)
def test_words_that_are_apart_or_unseen(html, expected):
    assert texts(f"<p>{html}</p>") == [expected]


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        ('<span class="dropcap">O</span>nce', "Once"),
        ("<mark>Java</mark>Script, un<em>believ</em>able", "JavaScript, unbelievable"),
        ('<a href="/canal">canal</a>s and <code class="x">INSERT</code>s', "canals and INSERTs"),
        ("H<sub>2</sub>O, 5 km<sup>2</sup>, 1<sup>st</sup>", "H2O, 5 km2, 1st"),
        ("".join(f'<span class="letter">{letter}</span>' for letter in "Hello"), "Hello"),
        ('<span class="c1">It was a dark and stor</span><span class="c1">my night</span>', None),
        ('<span aria-hidden="true">$19</span>', "$19"),
    ],
)
def test_markup_within_a_word_leaves_it_whole(html, expected):
    assert texts(f"<p>{html}</p>") == [expected or "It was a dark and stormy night"]


def test_long_hidden_text_is_a_block_that_a_click_may_show():
    html = f"<p>Start <span hidden>{' '.join(STORY)}</span></p>"
    assert texts(html) == ["Start", " ".join(STORY)]
    assert extract(html, URL, "off").text == "Start"


def test_a_shadow_root_gives_text_and_links_but_a_plain_template_does_not():
    inner = '<x-b><template shadowRootMode="closed"><a href="/deep">Deep</a></template></x-b>'
    html = f'<x-a><template shadowrootmode="open"><template>No</template><p>Yes{inner}</template>'
    page = Page(f"{html}</x-a><template><p>Nor this</template><p>After", URL)
    assert segment(page).texts == ["Yes", "Deep", "After"]
    assert [link.attributes["href"] for link in page.referrers["a"]] == ["/deep"]


@pytest.mark.parametrize(
    "data",
    [
        {"@type": "NewsArticle", "articleBody": "\n".join(STORY)},
        {"@graph": [{"@type": "WebSite"}, {"articleBody": PARAGRAPHS.replace("&", "&amp;")}]},
    ],
)
def test_a_shell_has_the_text_that_its_json_ld_states(data):
    features = extract(shell(json.dumps(data)), URL)
    assert features.text.splitlines() == STORY
    assert "home" in features.groups["boilerplate"]
    assert STORY[0] in extract(shell(json.dumps(data)), URL, "density").text


@pytest.mark.parametrize(
    "sloppy", ['{{"articleBody": {},}}', '//<![CDATA[\n{{"articleBody": {}}}//]]>']
)
def test_sloppy_json_ld_gives_the_same_text(sloppy):
    assert extract(shell(sloppy.format(json.dumps(PARAGRAPHS))), URL).text.splitlines() == STORY


def test_json_ld_does_not_double_the_text_that_is_shown():
    assert texts(shell(json.dumps({"articleBody": " ".join(STORY)}), PARAGRAPHS)) == STORY


@pytest.mark.parametrize("data", ["{", "[" * 5000, '{"articleBody": 5}', '{"articleBody": " "}'])
def test_broken_json_ld_is_no_text(data):
    assert texts(shell(data)) == ["Home", "© Us"]


@pytest.mark.parametrize("noise", Noise)
@pytest.mark.parametrize(
    "notice",
    ["Bitte aktivieren Sie JavaScript, um die Karte zu sehen.", "This map needs scripts to run."],
)
def test_a_notice_in_noscript_is_stripped(noise, notice):
    html = f"<article><p>{STORY[0]}</p><noscript><p>{notice}</p></noscript><p>{STORY[1]}</p>"
    assert extract(html, URL, noise).text.splitlines() == STORY


@pytest.mark.parametrize("noise", Noise)
def test_a_page_that_exists_only_in_noscript_is_read(noise):
    html = f"<body><noscript>Turn on JavaScript for a better page.</noscript><noscript>{PARAGRAPHS}"
    assert extract(html, URL, noise).text.splitlines() == STORY
