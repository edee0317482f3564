import html
import random
import re

import pytest
from markdown_it import MarkdownIt
from selectolax.lexbor import LexborHTMLParser

from sitevec.features import extract

URL = "https://a.example/dir/page"
RENDERER = MarkdownIt("commonmark").enable(["table", "strikethrough"])


def markdown(body):
    return extract(body, URL, "off").markdown


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("<h1>A</h1><h3>C #</h3><p>b<br>c", "# A\n\n### C \\#\n\nb\\\nc"),
        ("<ul><li>a<ol start=3><li>b<li>c</ol><li>d</ul>", "- a\n\n  3. b\n  4. c\n\n- d"),
        ("<ul><li>a</li><ul><li>b</ul></ul><ul><li>c</ul>", "- a\n  - b\n\n* c"),
        ("<blockquote><p>a<blockquote>b</blockquote></blockquote>", "> a\n>\n> > b"),
        ("<p>a <b>b <a href=c#d>c</a> </b><code>x_`y</code>", "a **b [c](https://a.example/dir/c#d)** `` x_`y ``"),
        ("<a href='javascript:x()'>a</a> <a href='/b (c)'>b</a>", "a [b](https://a.example/b%20\\(c\\))"),
        ("<h2>Use<a href=#use>¶</a></h2>", "## Use"),
        ("<pre class=language-py>if a:\n    <b>b</b>\n\n\t```</pre>", "````py\nif a:\n    b\n\n\t```\n````"),
        ("<pre><div>a</div><div>  b</div><button>Copy</button></pre>", "```\na\n  b\n```"),
        ("<table><caption>T</caption><tr><th>a<th>b|c<tr><td rowspan=2>1<td>2<tr><td>3</table>",
         "T\n\n| a | b\\|c |\n| --- | --- |\n| 1 | 2 |\n|  | 3 |"),
        ("<table><tr><td><h1>A</h1><p>b<td>c<tr><td>d<td>e</table>", "# A\n\nb\n\nc\n\nd\n\ne"),
        ("<p>snake_case 2 * 3 &lt;b&gt; AT&amp;T<p>1. no list", "snake_case 2 \\* 3 \\<b> AT&T\n\n1\\. no list"),
        ("<title>Otters</title><p>fish", "# Otters\n\nfish"),
        ("<title>Otters - Zoo</title><div class=title>Otters</div>fish", "# Otters\n\nfish"),
        ("", ""),
    ],
)  # fmt: skip
def test_structure(body, expected):
    assert markdown(body) == expected


def test_a_stripped_headline_is_put_back_and_the_menu_is_not():
    page = "<title>Zoo news</title><nav><a href=/>Home</a></nav><h1>Otters</h1><p>" + "fish " * 30
    features = extract(page, URL, "density")
    assert "Otters" not in features.text
    assert features.markdown == f"# Otters\n\n{features.text}"


def test_deep_nesting_keeps_its_words():
    back = RENDERER.render(markdown("<ul><li><blockquote>" * 1000 + "deep"))
    assert "deep" in back


TEXTS = [
    *[
        "word",
        "é",
        "北京",
        "#",
        "##",
        "*",
        "**",
        "_",
        "__",
        "`",
        "```",
        "~~",
        "~~~",
        "-",
        "+",
        "---",
        "===",
        ">",
        "|",
        "|---|",
        ":",
        "1.",
        "2)",
        "!",
        "[",
        "]",
        "]:",
        "(",
        ")",
        "\\",
        "&",
    ],
    *[
        "[a](b)",
        "![a](b)",
        "<b>",
        "<script>",
        "<http://a.example>",
        "&amp;",
        "&#35;",
        "amp;",
        "<!--",
    ],
    *[" ", " ", " ", "    ", "\n", "\xa0"],
]
INLINE = ["b", "i", "code", "span", "a href=/x", "a href='/(y)|&amp;amp;'"]


def random_inline(rng, depth=0):
    parts = []
    for _ in range(rng.randint(1, 4)):
        if depth < 2 and rng.random() < 0.35:
            tag = rng.choice(INLINE)
            parts.append(f"<{tag}>{random_inline(rng, depth + 1)}</{tag.split()[0]}>")
        else:
            parts.append("<br>" if rng.random() < 0.1 else html.escape(rng.choice(TEXTS)))
    return "".join(parts)


def random_blocks(rng, depth=0):
    def line():
        return rng.choice(["{}x", "x{}", "{}x{}"]).format(random_inline(rng), random_inline(rng))

    def several(tag, inside):
        return "".join(f"<{tag}>{inside()}</{tag}>" for _ in range(2))

    kinds = [
        lambda: f"<p>{line()}</p>",
        lambda: f"<h2>{line()}</h2>",
        lambda: f"<pre>x{html.escape(''.join(rng.choices(TEXTS[:-1], k=8)))}x</pre>",
        lambda: f"<table>{several('tr', lambda: several('td', line))}</table>",
        lambda: f"<ul>{several('li', lambda: random_blocks(rng, depth + 1))}</ul>",
        lambda: f"<ol>{several('li', lambda: random_blocks(rng, depth + 1))}</ol>",
        lambda: f"<blockquote>{random_blocks(rng, depth + 1)}</blockquote>",
    ]
    return "".join(rng.choice(kinds[: 7 if depth < 2 else 4])() for _ in range(rng.randint(1, 3)))


def outline(page):
    """Every element that Markdown could make, but for those that it may leave out."""
    nodes = LexborHTMLParser(page).body.css(
        ":not(body, p, br, a, b, strong, i, em, code, span, thead, tbody)"
    )
    return [
        (
            node.tag.replace("th", "td"),
            node.text().rstrip() if node.tag == "pre" else re.sub(r"\s", "", node.text()),
        )
        for node in nodes
    ], re.sub(r"\s", "", LexborHTMLParser(page).body.text())


def test_any_text_and_structure_come_back_when_rendered():
    for seed in range(300):
        page = random_blocks(random.Random(seed))
        back = RENDERER.render(markdown(page))
        assert outline(back) == outline(page), seed
        targets = {node.attributes["href"] for node in LexborHTMLParser(back).css("a")}
        assert targets <= {"https://a.example/x", "https://a.example/(y)%7C&amp;"}, seed
