from types import SimpleNamespace

import numpy as np
import pytest

from sitevec.features.noise import verdicts as noise_module
from sitevec.features.noise.arrays import Batch
from sitevec.features.noise.network import best_cuts, calibrated, sigmoid
from sitevec.features.noise.signals import About, extract_signals
from sitevec.features.noise.verdicts import DEFAULT_THRESHOLD, Noise, judge, score_pages
from sitevec.features.page.blocks import segment
from sitevec.features.page.document import Page

NAV = '<nav><a href="/">Home</a> <a href="/about">About</a> <a href="/shop">Shop</a></nav>'
FOOTER = "<footer>© 2024 Riverside Press. All rights reserved.</footer>"
PROSE = "Otters hunt at dusk, when the river is quiet and the fish rise to feed."


def kept(html, noise=Noise.MODEL, threshold=DEFAULT_THRESHOLD):
    page = Page(html, "https://example.org/")
    return [each.text for each in judge(page, segment(page), noise, threshold) if each.kept]


def test_density_keeps_dense_blocks_and_title_keywords_but_not_stop_words():
    html = f"<title>The Beavers</title><p>{PROSE}<p>BEAVERS<p>The end<p><a>Home</a>"
    assert kept(html, Noise.DENSITY) == [PROSE, "BEAVERS"]
    assert kept(html, Noise.DENSITY, len(PROSE)) == ["BEAVERS"]
    assert kept(html, Noise.DENSITY, 5) == [PROSE, "BEAVERS", "The end"]


def test_off_keeps_all_that_is_visible():
    html = f"{NAV}<p>Text<p hidden>Secret<div style='display: none'><p>Too</div>"
    assert kept(html, Noise.OFF) == ["Home About Shop", "Text"]


@pytest.mark.parametrize("noise", Noise)
@pytest.mark.parametrize(
    ("html", "expected"),
    [
        ("<title>T</title><main>A</main>", ["A"]),
        ("<div>red<p>fox</p>ru<b>ns</b></div>", ["red", "fox", "runs"]),
        (f"<form><p>{PROSE}</p></form>", [PROSE]),
        (f"<footer>{PROSE}</footer>", [PROSE]),
        (f"<body hidden><p>{PROSE}", [PROSE]),
        (f"<p>{PROSE}<p hidden>A note that no reader of this page is ever shown.", [PROSE]),
        pytest.param("<div>" * 2100 + PROSE, [PROSE], id="nested divs"),
        ("", []),
    ],
)
def test_a_page_with_visible_prose_is_never_empty(html, expected, noise):
    assert kept(html, noise) == expected


@pytest.mark.parametrize("wrapper", ["{}", "<main>{}</main>", "<article>{}</article>"])
@pytest.mark.parametrize(
    "lines",
    [
        ["Otters", PROSE],
        ["Page 7", "alpha beta gamma"],
        ["Otters", "They eat fish.", "They sleep in holts."],
        ["東京の天気", "今日は晴れです。", "明日は雨が降るでしょう。"],
        ["Выдры", "Выдры охотятся в сумерках, когда река затихает."],
        ["ثعالب الماء", "تصطاد ثعالب الماء عند الغسق حين يهدأ النهر."],
    ],
    ids=lambda lines: lines[0],
)
def test_a_small_page_keeps_its_text_and_loses_its_frame(lines, wrapper):
    content = wrapper.format(f"<h1>{lines[0]}</h1>" + "".join(f"<p>{p}</p>" for p in lines[1:]))
    assert kept(f"<title>{lines[0]}</title>{NAV}{content}{FOOTER}") == lines


def test_the_density_rule_judges_pages_too_long_for_the_model(monkeypatch):
    html = f"<p>{PROSE}{FOOTER}"
    assert kept(html) == [PROSE]
    monkeypatch.setattr(noise_module, "MAX_MODEL_BLOCKS", 1)
    assert kept(html) == kept(html, Noise.DENSITY) != [PROSE]


def test_prose_in_unclosed_divs_is_kept():
    lines = [f"{PROSE} ({i})" for i in range(2100)]
    assert kept("".join(f"<div>{line}" for line in lines)) == lines


def test_the_cut_falls_lower_on_a_page_where_nothing_is_sure():
    scores = np.array([0.99, 0.3, 0.01, 0.35, 0.3, 0.01, 0, 0, 0])
    sure, unsure, empty = best_cuts(scores, np.full(9, 100), Batch([3, 3, 3]))
    assert 0.3 < sure <= 0.5
    assert 0.01 < unsure <= 0.3
    assert empty == 0


def test_scores_are_softened_only_on_a_page_where_nothing_is_sure():
    sizes, sure, unsure = np.full(3, 100), np.array([[8], [-3], [-8]]), np.array([[-1], [-3], [-8]])
    assert calibrated(sure, sizes, Batch([3])) == pytest.approx(sigmoid(sure), abs=0.02)
    assert calibrated(unsure, sizes, Batch([3]))[1] > 5 * sigmoid(unsure)[1]


@pytest.mark.parametrize(("score", "is_kept"), [(0.7, False), (0.95, True)])
def test_a_second_copy_of_a_long_block_needs_a_higher_score(score, is_kept):
    layout = segment(Page(f"<main><p>{PROSE}<p>Yes<p>{PROSE}<p>Yes", "https://example.org/"))
    network = SimpleNamespace(scores=lambda signals: np.full(4, score))
    (scores,) = score_pages(extract_signals([About("")], [layout]), network)
    assert (scores.blocks >= scores.cut).tolist() == [True, True, is_kept, True]
