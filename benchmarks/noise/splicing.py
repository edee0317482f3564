"""Cut blocks out of a layout and put others in, without parsing the page again."""

from dataclasses import replace
from itertools import compress

import numpy as np

from benchmarks.noise.examples import Example
from sitevec.features.page.blocks import Layout

_COLUMNS = ("length", "linked", "tags", "gap", "images")


def with_boxes(layout: Layout, start, end, elements) -> Layout:
    """Empty boxes go, and those around the same blocks merge. Inner ones must be given first."""
    boxes = {}
    spans = list(zip(start.tolist(), end.tolist(), strict=True))
    for box in np.lexsort((-start, end)).tolist():
        if (span := spans[box])[0] < span[1] and elements[box]:
            boxes[span] = boxes.get(span, []) + elements[box]
    start, end = np.array(list(boxes), int).reshape(-1, 2).T
    return replace(layout, start=start, end=end, elements=list(boxes.values()))


def select(example: Example, keep: np.ndarray, outermost: int | None = None) -> Example:
    """Only the blocks to `keep`, and no box past the `outermost`."""
    old, place = example.layout, np.append(0, keep.cumsum())
    layout = replace(
        old,
        texts=list(compress(old.texts, keep.tolist())),
        openers=list(compress(old.openers, keep.tolist())),
        noscript=(),
        **{name: getattr(old, name)[keep] for name in _COLUMNS},
    )
    boxes = slice(None if outermost is None else outermost + 1)
    layout = with_boxes(layout, place[old.start[boxes]], place[old.end[boxes]], old.elements[boxes])
    return replace(example, layout=layout, labels=example.labels[keep], stress=example.stress[keep])


def cut_out(example: Example, box: int) -> Example:
    keep = np.zeros(len(example.labels), bool)
    keep[example.layout.start[box] : example.layout.end[box]] = True
    return select(example, keep, box)


def insert(host: Example, box: int, at: int, part: Example) -> Example:
    """`part` as a child of `box`, before the block `at`, which must not be within another child."""
    old, new, count = host.layout, part.layout, len(part.labels)

    def spliced(outer, inner):
        if isinstance(outer, list):
            return outer[:at] + inner + outer[at:]
        return np.concatenate([outer[:at], inner, outer[at:]])

    columns = {
        n: spliced(getattr(old, n), getattr(new, n)) for n in ("texts", "openers", *_COLUMNS)
    }
    around = (old.start <= old.start[box]) & (old.end >= old.end[box])
    start = np.append(new.start + at, old.start + count * (~around & (old.start >= at)))
    end = np.append(new.end + at, old.end + count * (around | (old.end > at)))
    layout = with_boxes(replace(old, **columns), start, end, new.elements + old.elements)
    labels, stress = spliced(host.labels, part.labels), spliced(host.stress, part.stress)
    return replace(host, layout=layout, labels=labels, stress=stress)


def rewritten(example: Example, change) -> Example:
    """With `change` applied to each element; it gives None for one that is to go."""
    old = example.layout
    elements = [[new for each in box if (new := change(each))] for box in old.elements]
    layout = replace(old, openers=[each and change(each) for each in old.openers])
    return replace(example, layout=with_boxes(layout, old.start, old.end, elements))
