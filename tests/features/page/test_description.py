import pytest

from sitevec.features.extraction import Extraction
from sitevec.features.extraction.recipe import Recipe
from sitevec.features.page.document import Page
from sitevec.features.page.landmarks import Landmarks
from sitevec.features.page.stamps import stamp_spans, unstamped

URL = "https://a.org/"
PROSE = f"<p>{'Otters fish in cold rivers. ' * 40}</p>"


def test_extraction_makes_only_the_parts_that_it_reads():
    page = Page(f"<title>Otters</title><h1>Otters</h1>{PROSE}", URL)
    assert "layout" not in vars(page)
    extraction = Extraction(page, Recipe())
    extraction.run()
    assert extraction.layout is page.layout
    assert vars(page).keys().isdisjoint({"boxes", "headline", "json_ld", "is_script_shell"})


def test_telling_a_shell_leaves_the_tree_whole():
    page = Page("<nav>Menu</nav><div id=app></div><script src=a.js></script>", URL)
    assert page.is_script_shell
    assert page.layout.texts == ["Menu"]


@pytest.mark.parametrize(
    ("body", "block"),
    [
        (f'<h1><a href="/">Zoo</a></h1><h2>River otters</h2>{PROSE * 3}', 1),
        (f"<p>Zoo</p><div class=title>River <b>otters</b></div>{PROSE * 3}", 1),
        (f"{PROSE * 3}<h1>Newsletter</h1>", None),
        (PROSE, None),
    ],
    ids=["under a logo", "no heading", "after the content", "none"],
)
def test_the_headline_among_the_blocks(body, block):
    page = Page(f"<title>River otters | Zoo</title>{body}", URL)
    assert Landmarks(page, [len(text) > 99 for text in page.layout.texts]).headline == block


@pytest.mark.parametrize("stamp", ["3 days ago", "vor 3 Tagen", "1,204 views", "© 2026"])
def test_changes_and_copies_know_the_same_stamps(stamp):
    line = f"Size 42 · {stamp}"
    assert stamp_spans(line, (), False) == [(10, len(line))]
    assert unstamped(line) == "Size 42 · "


@pytest.mark.parametrize(
    "line", ["9.7.1. LIKE", "Won in 1:02:33", "Each patient may have 4 visitors", "Born in 2019"]
)
def test_numbers_that_are_no_stamps(line):
    assert unstamped(line) == line
