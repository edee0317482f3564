"""Pages made ready for training: their blocks and signals beside their labels."""

from dataclasses import dataclass, replace
from functools import cache, cached_property
from itertools import compress
from typing import NamedTuple

import numpy as np
import tldextract

from benchmarks.noise.corrections import corrected
from benchmarks.noise.datasets import Sample
from benchmarks.noise.labels import label
from benchmarks.noise.scores import keeps_price
from sitevec.features.noise.network import Neighbourhood, NeuralNetwork
from sitevec.features.noise.signals import About, Signals, about, extract_signals
from sitevec.features.noise.verdicts import score_pages
from sitevec.features.page.blocks import Layout, segment

LETTERS_PER_WORD = 6
_READ = frozenset({"class", "hidden", "id", "itemprop", "role", "style"})
_split_host = tldextract.TLDExtract(suffix_list_urls=(), cache_dir=None)


class Element(NamedTuple):
    """What the signals read of a node. Unlike the node, it does not keep the page in memory."""

    tag: str
    attributes: dict[str, str | None]


class Rows(NamedTuple):
    """An entry for each row of the signals. Where the answer says nothing, `known` is 0."""

    labels: np.ndarray
    known: np.ndarray
    words: np.ndarray
    stress: np.ndarray


@dataclass(frozen=True)
class Example:
    sample: Sample
    about: About
    layout: Layout
    labels: np.ndarray
    """For each block, from 0 for noise to 1 for content; NaN where the answer says nothing."""
    stress: np.ndarray
    """For each block, whether it matters more than its few words say."""

    @cached_property
    def site(self) -> str:
        """The domain without its suffix, so that example.com and example.de are one site."""
        return _split_host(self.sample.url).domain

    @cached_property
    def signals(self) -> Signals:
        return extract_signals([self.about], [self.layout])

    @cached_property
    def surroundings(self) -> Neighbourhood:
        return Neighbourhood(self.signals)

    @cached_property
    def rows(self) -> Rows:
        row_of, length = self.signals.tree.row_of, self.layout.length
        known = np.bincount(row_of, length * ~np.isnan(self.labels))
        labels = np.bincount(row_of, length * np.nan_to_num(self.labels)) / np.maximum(known, 1)
        words = self.signals.size / LETTERS_PER_WORD
        return Rows(labels, known > 0, words, np.bincount(row_of, self.stress) > 0)

    @property
    def has_content(self) -> bool:
        return bool((self.labels > 0.5).any())

    def extracted_by(self, network: NeuralNetwork) -> str:
        if not self.layout.texts:
            return ""
        ((scores, cut, _),) = score_pages(self.signals, network)
        return "\n".join(compress(self.layout.texts, scores >= cut))


@cache
def element(tag: str, *attributes: tuple[str, str | None]) -> Element:
    return Element(tag, dict(attributes))


def detached(layout: Layout) -> Layout:
    def copy(node):
        return node and element(node.tag, *(a for a in node.attributes.items() if a[0] in _READ))

    elements = [list(map(copy, each)) for each in layout.elements]
    return replace(layout, elements=elements, openers=list(map(copy, layout.openers)))


def prepare(sample: Sample) -> Example:
    page = sample.page()
    layout = detached(segment(page))
    if sample.price and not keeps_price(sample, "\n".join(layout.texts)):
        sample = replace(sample, price="")  # A script would have shown it, so none can keep it.
    labels, stress = corrected(label(layout.texts, sample), layout, sample, page.title)
    return Example(replace(sample, html=b""), about(page), layout, labels, stress)
