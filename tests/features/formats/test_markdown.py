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


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("now <del>£48</del> £39", "now ~~£48~~ £39"),
        ("<s><b>£48</b></s>£39", "<del>**£48**</del>£39"),
        ("<p><strike>a <a href=/b>b</a></strike>.", "~~a [b](https://a.example/b)~~."),
        ("<span style='text-decoration: line-through'>$9</span> $7", "~~$9~~ $7"),
        ("<div class='sm line-through'>$9</div>$7", "~~$9~~\n\n$7"),
        ("<del><p>a<p>b</del>", "~~a~~\n\n~~b~~"),
        ("<p class='tag-strike hover:line-through'>On strike", "On strike"),
        ("<p class='post tag-strikeout not-line-through'>A record", "A record"),
        ("<div class=x-strikeout><p>" + "word " * 50, ("word " * 50).strip()),
        ("<div class=offer--strikethrough><p>Boot<p><s>$9</s><p>$7</div>", "Boot\n\n~~$9~~\n\n$7"),
        ("10<sup>6</sup> l, 10<sup>−3</sup>, H<sub>2</sub>O, Na<sup>+</sup>", "10⁶ l, 10⁻³, H₂O, Na⁺"),
        ("e<sup>-<i>x</i></sup> and v<sub>max</sub>", "e<sup>-x</sup> and v<sub>max</sub>"),
        ("2<sup>2<sup>k</sup></sup>", "2²<sup><sup>k</sup></sup>"),
        ("<math><msubsup><mi>x</mi><mn>1</mn><mn>2</mn></msubsup></math>", "x₁²"),
        ("<code>2<sup>31</sup></code><pre>2<sup>31</sup></pre>", "`2³¹`\n\n```\n2³¹\n```"),
        ("Acme<sup>®</sup> in 1990<sup><a href=#n>2</a></sup>", "Acme® in 1990 2"),
    ],
)  # fmt: skip
def test_struck_raised_and_lowered_text(body, expected):
    assert markdown(body) == expected


@pytest.mark.parametrize(
    ("cell", "text"),
    [
        ("<img src=a.png alt='Yes | *'>", "Yes \\| \\*"),
        ("<svg aria-label=Included></svg>", "Included"),
        ("<svg><title>Not included</title></svg>", "Not included"),
        ("<i class=ico></i><span class=sr-only>Nein</span>", "Nein"),
        ("<span class=material-icons>check</span>", "check"),
        ("<i class='fa fa-check'></i>", "✓"),
        ("<svg><use href='/s.svg#icon-cross'/></svg>", "✗"),
        ("<img src=/img/green-tick.png alt=''>", "✓"),
        ("<input type=checkbox checked disabled>", "✓"),
        ("<input type=checkbox class=form-check-input>", ""),
        ("<img src=/i/no.png>", "✗"),
        ("<i class='fas fa-times-circle'></i>", "✗"),
        ("<i class='la la-times'></i>", "✗"),
        ("<i class='fa fa-check no-print'></i>", "✓"),
        ("<img src=/catalogo/check.png>", "✓"),
        ("<img src=/i/not-checked.svg>", ""),
        ("<i class='check disabled'></i>", ""),
        ("<img src=/flags/no.png>", ""),
        ("<img src=/new-york-times.png>", ""),
        ("<img src=/check/spacer.gif class=no-border>", ""),
        ("<img src=a.png alt=Flag> Peru", "Peru"),
        ("<span hidden>secret</span>", ""),
    ],
)
def test_a_cell_that_holds_only_a_picture(cell, text):
    table = markdown(f"<table><tr><th>What<th>Plan<tr><td>Water<td>{cell}</table>")
    assert table.splitlines()[-1] == f"| Water | {text} |"


def test_ticks_make_a_table_and_portraits_do_not():
    rows = "<table><tr><td>Ann<td><img alt={}><tr><td>Bo<td><img alt={}></table>"
    assert markdown(rows.format("Yes", "No")) == "| Ann | Yes |\n| --- | --- |\n| Bo | No |"
    assert markdown(rows.format("Portrait", "Portrait")) == "Ann\n\nBo"


@pytest.mark.parametrize(
    "body",
    [
        "<pre><span class=linenos>1</span>a = 1\n<span class=linenos>2</span>  2</pre>",
        "<pre class=line-numbers><span class=line><span class=ln> 9</span>a = 1\n</span><span class=line><span class=ln>10</span>  <span class=number>2</span></span></pre>",
        "<pre><span style='user-select:none'>1 </span>a = 1\n<span style='user-select:none'>2 </span>  2</pre>",
        "<table><tr><td class=linenos><pre>7\n8</pre><td><pre>a = 1\n  2</pre></table>",
        "<table><tr><td><pre>1\n2</pre><td><pre>a = 1\n  2</pre></table>",
        "<pre><code><table><tr><td class=gutter><pre>1\n2</pre><td><pre>a = 1\n  2</pre></table></code></pre>",
    ],
)  # fmt: skip
def test_line_numbers_are_no_part_of_code(body):
    assert markdown(body) == "```\na = 1\n  2\n```"


def test_numbers_that_only_look_like_those_of_lines_stay():
    assert markdown("<pre><code class=line-numbers>1\n2</code></pre>") == "```\n1\n2\n```"
    assert markdown("<pre>x = <span class=tabular-nums>42</span></pre>") == "```\nx = 42\n```"
    for row in ("<td class=no-gutters>2013<td class=postcode>AB1", "<td>1 2 3<td><code>f()</code>"):
        cell = markdown(f"<table><tr><th>A<th>B<tr>{row}</table>").splitlines()[-1].split("|")[1]
        assert cell.strip() in ("2013", "1 2 3")
    rows = "<tr><td>1<td><code>EPERM</code><tr><td class=line-number>2<td>Bolts"
    assert markdown(f"<table>{rows}</table>") == "| 1 | `EPERM` |\n| --- | --- |\n| 2 | Bolts |"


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
INLINE = ["b", "i", "code", "span", "s", "a href=/x", "a href='/(y)|&amp;amp;'"]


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
        ":not(body, p, br, a, b, strong, i, em, code, span, s, del, thead, tbody)"
    )
    return [
        (
            node.tag.replace("th", "td"),
            node.text().rstrip() if node.tag == "pre" else re.sub(r"\s", "", node.text()),
        )
        for node in nodes
    ], re.sub(r"\s", "", LexborHTMLParser(page).body.text())


def struck(page):
    nodes = LexborHTMLParser(page).css(":is(s, del):not(s *)")
    return re.sub(r"\s", "", "".join(node.text() for node in nodes))


def test_any_text_and_structure_come_back_when_rendered():
    for seed in range(300):
        page = random_blocks(random.Random(seed))
        back = RENDERER.render(markdown(page))
        assert outline(back) == outline(page), seed
        assert struck(back) == struck(page), seed
        targets = {node.attributes["href"] for node in LexborHTMLParser(back).css("a")}
        assert targets <= {"https://a.example/x", "https://a.example/(y)%7C&amp;"}, seed
