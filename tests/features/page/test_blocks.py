import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sitevec.features.noise.outline import outline
from sitevec.features.noise.verdicts import Noise, judge
from sitevec.features.page.blocks import segment
from sitevec.features.page.document import Page

URL = "https://example.org/"
PIECES = [
    *(f"<{end}{tag}>" for tag in ("div", "p", "li", "a", "b", "td", "svg") for end in ("", "/")),
    *("<br>", "<img>", "<table>", "<!-- note -->", '<div class="a\n&#0;B" hidden>', "<li><a>x</a>"),
    *("word", " ", "\n", "\xa0", "\0", "&#0;", "東京。", "é", "A long sentence, of sorts. " * 4),
]
soups = st.lists(st.sampled_from(PIECES), max_size=40).map("".join)


def texts(html):
    return segment(Page(html, URL)).texts


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        ("<div>red<p>fox</p>ru<b>ns</b></div>", ["red", "fox", "runs"]),
        ("<title>T</title><main>A</main>", ["A"]),
        ("<p> a\n\tb&nbsp; c<br>d </p>", ["a b c d"]),
        ("<p>a<script>x</script><style>y</style><template>z</template><!--c-->b", ["ab"]),
        ("<body><svg><title>icon</title></svg>", []),
        ("<a href=1>Home</a><a href=2>About</a>", ["Home About"]),
        ("<table><tr><td>1<td>2</table>", ["1", "2"]),
        ("<ruby>東京<rt>とうきょう</rt></ruby>", ["東京"]),
        ("<p>a</p></body></html><p>b", ["a", "b"]),
        ("<frameset><frame src=a></frameset>", []),
        pytest.param("<font>" * 3000 + "deep", ["deep"], id="unclosed fonts"),
        pytest.param("<div>x" * 2100, ["x"] * 2100, id="nested divs"),
    ],
)
def test_blocks_are_the_lines_that_a_browser_shows(html, expected):
    assert texts(html) == expected


def test_density_is_characters_per_tag():
    layout = segment(Page("<p>twelve <a href=x><b>chars</b></a>", URL))
    assert (layout.densities, layout.linked.tolist()) == ([4], [5])


def test_a_menu_is_one_row_of_the_outline():
    html = "<ul><li><a>One</a><li><a>Two</a></ul><div><p>Text<p><a>More</a></div>"
    rows = outline([segment(Page(html, URL))])
    assert rows.tree.row_of.tolist() == [0, 0, 1, 2]
    tags = [elements[0].tag for elements in rows.elements]
    assert [tags[box] for box in rows.tree.owner] == ["ul", "p", "p"]
    assert [tags[box] for box in rows.tree.parent[rows.tree.owner]] == ["body", "div", "div"]


@settings(derandomize=True, deadline=None, max_examples=200)
@given(soups)
def test_any_markup_is_judged_and_left_as_it_was(html):
    page = Page(html, URL)
    before = page.tree.html
    layout = segment(page)
    for noise in Noise:
        verdicts = list(judge(page, layout, noise))
        assert [each.text for each in verdicts] == layout.texts
        assert all(each.text == " ".join(each.text.split()) != "" for each in verdicts)
        assert all(0 <= each.score <= 1 for each in verdicts)
        assert any(each.kept for each in verdicts) or not verdicts or "hidden" in html
    assert page.tree.html == before
