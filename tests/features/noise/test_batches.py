"""A page's verdicts do not depend on the pages that it is judged with."""

import random

import numpy as np
import pytest

from sitevec.features.noise import verdicts as noise_module
from sitevec.features.noise.arrays import Batch
from sitevec.features.noise.signals import extract_signals
from sitevec.features.noise.verdicts import CLOSE_CALL, Noise, judge, judge_batch
from sitevec.features.page.blocks import segment
from sitevec.features.page.document import Page

PIECES = [
    *("<div>", "</div>", "<div class=story>", "<nav>", "</nav>", "<footer>", "<noscript>", "<ul>"),
    *("<li><a href=/>Home</a>", "<h1>River otters</h1>", "<h2><a href=/a>Beavers</a></h2>"),
    "<p>Otters hunt at dusk, when the river is quiet and the fish rise to feed on the evening's flies.",
    *("<p>Read more: <a href=/b>Herons at dawn</a>", "<p class=price>12 kr", "<p>$5", "<p>東京。"),
]
HEADS = ["", "<title>River otters</title>", '<meta name=description content="Otters hunt at dusk">']
ODD = ["", "<p>Only this", "<div>Deep" * 100, "<li><a>Only</a><li><a>links</a>"]


def pages_of(seed):
    chance = random.Random(seed)
    sources = [
        chance.choice(HEADS) + "".join(chance.choices(PIECES, k=chance.randrange(1, 120)))
        for _ in range(8)
    ]
    sources += ODD
    chance.shuffle(sources)
    pages = [Page(html, "https://example.org/") for html in sources]
    return [(page, segment(page)) for page in pages]


@pytest.mark.parametrize("seed", range(20))
def test_a_batch_moves_scores_by_far_less_than_a_close_call(seed):
    pages = pages_of(seed)
    for (page, layout), together in zip(pages, judge_batch(pages, Noise.MODEL), strict=True):
        alone = judge(page, layout, Noise.MODEL)
        assert (together.method, together.kept) == (alone.method, alone.kept)
        assert together.scores == pytest.approx(alone.scores, abs=CLOSE_CALL / 10)


def test_a_close_call_is_decided_alone(monkeypatch):
    monkeypatch.setattr(noise_module, "CLOSE_CALL", 1)
    pages = pages_of(0)
    alone = [judge(page, layout, Noise.MODEL).scores for page, layout in pages]
    assert [each.scores for each in judge_batch(pages, Noise.MODEL)] == alone


def test_running_values_start_anew_on_each_page():
    batch, shares = Batch([2, 1, 3]), np.array([0.5, 1, 0, 0.25, 0, 0.5])
    assert batch.running_sum(shares).tolist() == [0.5, 1.5, 0, 0.25, 0.25, 0.75]
    assert batch.running_max(shares).tolist() == [0.5, 1, 0, 0.25, 0.25, 0.5]
    assert batch.descending(shares).tolist() == [1, 0, 2, 5, 3, 4]


def test_the_network_never_gets_more_blocks_than_one_page_may_have(monkeypatch):
    pages, sizes = pages_of(0), []
    most = max(len(layout.texts) for _, layout in pages)

    def counting(abouts, layouts):
        sizes.append(sum(len(layout.texts) for layout in layouts))
        return extract_signals(abouts, layouts)

    monkeypatch.setattr(noise_module, "MAX_MODEL_BLOCKS", most)
    monkeypatch.setattr(noise_module, "extract_signals", counting)
    assert len(judge_batch(pages, Noise.MODEL)) == len(pages)
    assert max(sizes) == most
