import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sitevec.features.noise.arrays import Batch, Spans
from sitevec.features.noise.lines import Lines, tokenise


@pytest.mark.parametrize("size", [9, 40_000], ids=["by a matrix", "by running sums"])
@settings(derandomize=True, deadline=None, max_examples=30)
@given(st.lists(st.tuples(st.integers(0, 9), st.integers(0, 9)).map(sorted), max_size=8))
def test_spans_sum_their_rows(size, ranges):
    ranges = [*ranges, (0, size)]
    rows = np.arange(2.0 * size).reshape(size, 2) % 7
    values = np.arange(3.0 * len(ranges)).reshape(-1, 3)
    scattered = np.zeros((size, 3))
    for (start, end), value in zip(ranges, values, strict=True):
        scattered[start:end] += value
    spans = Spans(*np.array(ranges).T, size)
    assert np.array_equal(spans.gather(rows), [rows[a:b].sum(axis=0) for a, b in ranges])
    assert np.array_equal(spans.scatter(values), scattered)


def test_names_split_at_marks_and_capitals_and_end_at_seven_bytes():
    tokens = tokenise(["Comments-listItem", "comment list item"])
    assert tokens.starts.tolist() == [0, 3]
    assert tokens.slots[:3].tolist() == tokens.slots[3:].tolist()
    assert len(set(tokens.slots.tolist())) == 3


def test_overlap_with_the_title_needs_no_word_breaks():
    lines = Lines([["東京の天気", "River OTTERS", "Something else"]], np.arange(3))
    shares, _, _ = lines.overlaps(["river otters | 東京の天気予報"])
    assert shares.tolist() == pytest.approx([1, 1, 0], abs=0.15)  # Hashes may collide.


def test_a_line_is_compared_with_those_before_and_after_it_on_its_own_page():
    pages = [["otters eat fish", "Something else", "Otters eat fish"], ["otters eat fish"]]
    earlier, later = Lines(pages, np.arange(4)).overlaps()
    assert earlier.tolist() == pytest.approx([0, 0, 1, 0], abs=0.15)
    assert later.tolist() == pytest.approx([1, 0, 0, 0], abs=0.15)


@settings(derandomize=True, deadline=None, max_examples=30)
@given(st.lists(st.lists(st.integers(0, 3), min_size=1, max_size=5), min_size=1, max_size=5))
def test_each_page_has_the_first_of_its_highest_rows(pages):
    batch = Batch([len(page) for page in pages])
    found = batch.argmax(np.concatenate(pages)) - batch.start
    assert found.tolist() == [page.index(max(page)) for page in pages]
