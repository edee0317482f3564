import pytest

from sitevec.crawler.components.summary import CoreUse


def remarks(shares):
    """After seconds in which the process had these shares of a core, with five polls in each."""
    core, cpu = CoreUse(0, 0), 0
    for poll in range(5 * len(shares)):
        cpu += shares[poll // 5] / 5
        core.sample((poll + 1) / 5, cpu)
    return core.remarks()


def test_a_busy_core_is_named_in_spite_of_a_slow_tail():
    assert remarks([0.95] * 6 + [0.01] * 4) == [
        "One core was the limit for 60% of the time: "
        "add -a workers=2, or as many as there are free cores."
    ]


@pytest.mark.parametrize(
    "shares", [[], [1, 1], [0.5] * 60, [1] * 5 + [0.1] * 60], ids=["none", "short", "half", "burst"]
)
def test_no_worker_is_advised_where_it_would_gain_little(shares):
    assert remarks(shares) == []
