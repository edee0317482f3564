import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sitevec.features.noise.arrays import Spans
from sitevec.features.noise.lines import Lines, tokenise


@settings(derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.integers(0, 9), st.integers(0, 9)).map(sorted), max_size=8))
def test_spans_sum_like_their_matrix(ranges):
    start, end = np.array([*ranges, (0, 9)]).T
    holds = (start[:, None] <= np.arange(9)) & (np.arange(9) < end[:, None])
    rows, values = np.arange(18.0).reshape(9, 2), np.arange(3.0 * len(start)).reshape(-1, 3)
    spans = Spans(start, end, 9)
    assert np.array_equal(spans.gather(rows), holds @ rows)
    assert np.array_equal(spans.scatter(values), holds.T @ values)


def test_names_split_at_marks_and_capitals_and_end_at_seven_bytes():
    tokens = tokenise(["Comments-listItem", "comment list item"])
    assert tokens.starts.tolist() == [0, 3]
    assert tokens.slots[:3].tolist() == tokens.slots[3:].tolist()
    assert len(set(tokens.slots.tolist())) == 3


def test_overlap_with_the_title_needs_no_word_breaks():
    lines = Lines([["東京の天気", "River OTTERS", "Something else"]], np.arange(3))
    (shares,) = lines.overlaps(["river otters | 東京の天気予報"])
    assert shares.tolist() == pytest.approx([1, 1, 0], abs=0.15)  # Hashes may collide.
