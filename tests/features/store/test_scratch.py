"""What is worked out on disk equals the same in plain Python."""

import random

import numpy as np
import pytest

from sitevec.features.base.errors import SitevecError
from sitevec.features.base.scratch import DiskList, Scratch, sorted_on_disk
from sitevec.features.store.snapshot import find_copies


def test_a_list_on_disk_gives_back_what_it_was_given():
    items = [("007", 1.0, None, -(2**63)), ("a\0b", 0.1, "", 2**63 - 1), ("", 1e300, "é", 0)]
    found = DiskList(iter(items), tuple)
    assert repr(list(found)) == repr(items)
    assert (len(found), found[np.intp(1)], found[-1], found[1:]) == (3, *items[1:], items[1:])
    with pytest.raises(IndexError):
        found[3]
    assert list(DiskList([], tuple)) == list(sorted_on_disk([], 2)) == []


def test_sorting_is_stable_and_by_code_point():
    rng = random.Random(0)
    letters = "aB_é\uffff\U0001f600"
    rows = [("".join(rng.choices(letters, k=rng.randrange(3))), rng.random()) for _ in range(900)]
    assert list(sorted_on_disk(rows, 1)) == sorted(rows, key=lambda row: row[0])


@pytest.mark.parametrize("seed", range(20))
def test_copies_lead_to_the_canonical_page_or_the_shortest_url(seed):
    rng = random.Random(seed)
    rows = range(rng.choice([8, 40, 900]))
    digests, lengths = ([rng.randrange(n) for _ in rows] for n in (len(rows), 3))
    texts = [digest % 2 for digest in digests]
    claims = {row: rng.randrange(len(rows) + 2) for row in rows if rng.random() < 0.5}

    same = {a: b for a, b in claims.items() if b in rows and texts[a] == texts[b]}
    named = {a: b for a, b in same.items() if b not in same}
    first = {}
    for row in sorted(rows, key=lambda row: (row in named, lengths[row])):
        first.setdefault(digests[row], row)
    originals = [first[digests[named.get(first[d], first[d])]] for d in digests]

    found = find_copies(
        ((-row, row + 1000, digests[row], lengths[row]) for row in rows),
        ((-a, -b) for a, b in claims.items()),
        lambda versions: {version: texts[version - 1000] for version in versions},
    )
    assert list(found) == [pair for pair in enumerate(originals) if pair[0] != pair[1]]


def test_a_full_disk_is_one_line():
    scratch = Scratch()
    scratch.execute("CREATE TABLE item (text); PRAGMA max_page_count = 5")
    with pytest.raises(SitevecError, match="disk is full; set TMPDIR"):
        scratch.fill("item", [("x" * 1000,)] * 100)
