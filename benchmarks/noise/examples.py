"""Pages made ready for training: their signals beside their labels."""

from dataclasses import dataclass, replace

import numpy as np
import tldextract

from benchmarks.noise.datasets import Sample
from benchmarks.noise.labels import label
from benchmarks.noise.scores import WORD
from sitevec.features.content.blocks import segment
from sitevec.features.content.network import Network
from sitevec.features.content.noise import best_cut
from sitevec.features.content.signals import Signals, extract_signals

_split_host = tldextract.TLDExtract(suffix_list_urls=(), cache_dir=None)


@dataclass(frozen=True)
class Example:
    """`labels` and `words` have an entry for each row of `signals`. An empty page has none."""

    sample: Sample
    texts: list[str]
    signals: Signals | None
    labels: np.ndarray
    words: np.ndarray

    @property
    def site(self) -> str:
        """The domain without its suffix, so that example.com and example.de are one site."""
        return _split_host(self.sample.url).domain

    @property
    def has_content(self) -> bool:
        return bool((self.labels > 0.5).any())

    def extracted_by(self, network: Network) -> str:
        if self.signals is None:
            return ""
        scores = network.scores(self.signals)
        kept = scores[self.signals.tree.row_of] >= best_cut(scores, self.signals.size)
        return "\n".join(text for text, keep in zip(self.texts, kept, strict=True) if keep)


def prepare(sample: Sample) -> Example:
    page = sample.page()
    layout = segment(page)
    sample = replace(sample, html=b"")
    if not (texts := layout.texts):
        return Example(sample, texts, None, np.empty(0), np.empty(0))
    signals, labels = extract_signals(page, layout), label(texts, sample)
    words = np.array([len(WORD.findall(text)) for text in texts])
    weights = (words + 1e-3) * ~np.isnan(labels)
    row_of = signals.tree.row_of
    known = np.bincount(row_of, weights)
    content = np.bincount(row_of, weights * np.nan_to_num(labels))
    row_labels = content / np.where(known, known, np.nan)
    return Example(sample, texts, signals, row_labels, np.bincount(row_of, words))
