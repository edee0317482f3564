"""Where the answers would teach the wrong thing. Only labels change: scores use the answers."""

import numpy as np

from benchmarks.noise.datasets import Sample
from benchmarks.noise.scores import WORD, shows_price
from sitevec.features.page.blocks import Layout
from sitevec.features.page.lexicon import POINTER, PRICE

PRICE_LENGTH = 80
PRICE_REACH = 30
PROSE_LENGTH = 80
LEFT_OFF_SHARE = 0.3


def headline(layout: Layout, title: str) -> int | None:
    """The block in an `h1` that has most words of the title."""
    wanted = set(WORD.findall(title.lower()))
    boxes = zip(layout.start, layout.elements, strict=True)
    blocks = [int(start) for start, elements in boxes if any(e.tag == "h1" for e in elements)]
    shared = [len(wanted.intersection(WORD.findall(layout.texts[i].lower()))) for i in blocks]
    return blocks[np.argmax(shared)] if any(shared) else None


def price_block(layout: Layout, name: int, stated: str) -> int | None:
    """The stated price nearest to the product's name, or else the first price near that name."""
    if stated:
        right = [i for i, text in enumerate(layout.texts) if shows_price(text, stated)]
        return min(right, key=lambda i: max(i - name, 4 * (name - i)))
    near = [*range(name + 1, min(name + PRICE_REACH, len(layout.texts))), *range(name)[:-4:-1]]
    prices = (i for i in near if layout.length[i] < PRICE_LENGTH and PRICE.search(layout.texts[i]))
    return next(prices, None)


def left_off(labels: np.ndarray, layout: Layout) -> np.ndarray:
    """Prose that goes on in the markup of the content, after an answer that was cut short."""
    paths = [()] * len(labels)
    for start, end, elements in zip(layout.start, layout.end, layout.elements, strict=True):
        name = tuple((each.tag, each.attributes.get("class")) for each in elements)
        paths[start:end] = [path if len(path) > 1 else (*path, name) for path in paths[start:end]]
    prose, content = layout.length - layout.linked > PROSE_LENGTH, labels > 0.5
    usual = {paths[i] for i in np.flatnonzero(prose & content)}
    missing = prose & (labels < 0.2) & np.array([path in usual for path in paths])
    missing &= (prose & content).cumsum() > 0
    seen = {}
    missing &= np.array([seen.setdefault(text, i) == i for i, text in enumerate(layout.texts)])
    return missing & (layout.length[missing].sum() > LEFT_OFF_SHARE * layout.length[content].sum())


def corrected(
    labels: np.ndarray, layout: Layout, sample: Sample, title: str
) -> tuple[np.ndarray, np.ndarray]:
    """The labels, and which blocks to stress."""
    labels, stress = labels.copy(), np.zeros(len(labels), bool)
    for block in np.flatnonzero(2 * layout.linked > layout.length):
        if POINTER.match(layout.texts[block]):
            labels[block] = 0
    if sample.dataset != "wcxb" or not (labels > 0.5).any():
        return labels, stress
    is_prose = sample.page_type in ("article", "documentation", "forum")
    if is_prose and (places := np.flatnonzero(left_off(labels, layout))).size:
        rest = labels[places[0] : places[-1] + 1]
        rest[rest < 0.5] = np.nan
    name = headline(layout, title)
    if name is not None:
        # The other sets are left to say whether an article's text includes its headline.
        labels[name] = np.nan if sample.page_type == "article" and labels[name] < 0.5 else 1
    if sample.page_type == "product":
        first = int((labels > 0.5).argmax()) if name is None else name
        for block in {name, price_block(layout, first, sample.price)} - {None}:
            labels[block], stress[block] = 1, True
    return labels, stress
