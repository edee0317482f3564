"""Score the rules and the peers on the public sets, and compare their CPU time on the articles.

python -m benchmarks.noise.peers DATA [--only quality|cpu|thresholds]

The shipped model has trained on these pages, so its scores come from `train --folds` instead.
"""

import argparse
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import trafilatura
from resiliparse.extract.html2text import extract_plain_text
from resiliparse.parse.encoding import detect_encoding
from resiliparse.parse.html import HTMLTree

from benchmarks.noise import datasets
from benchmarks.noise.datasets import Sample
from benchmarks.noise.scores import report, score
from sitevec.features import extract
from sitevec.features.noise.verdicts import Noise, judge
from sitevec.features.page.blocks import segment

THRESHOLDS = (10, 20, 30, 45, 70)
PASSES = 3
TURN_PAGES = 14


def with_sitevec(noise: str, sample: Sample) -> str:
    return extract(sample.html, sample.url, noise).text


def with_trafilatura(sample: Sample) -> str:
    return trafilatura.extract(sample.html, include_comments=False) or ""


def with_resiliparse(sample: Sample) -> str:
    tree = HTMLTree.parse_from_bytes(sample.html, detect_encoding(sample.html))
    return extract_plain_text(tree, main_content=True, alt_texts=False, list_bullets=False)


EXTRACTORS: dict[str, Callable[[Sample], str]] = {
    "density": partial(with_sitevec, "density"),
    "off": partial(with_sitevec, "off"),
    "trafilatura": with_trafilatura,
    "resiliparse": with_resiliparse,
}


def quality(data: Path) -> None:
    samples = list(datasets.load(data))
    for name, extractor in EXTRACTORS.items():
        print(report(name, score(samples, map(extractor, samples))), flush=True)


def thresholds(data: Path) -> None:
    samples = list(datasets.load(data))
    texts = {threshold: [] for threshold in THRESHOLDS}
    for sample in samples:
        page = sample.page()
        layout = segment(page)
        for threshold in THRESHOLDS:
            texts[threshold].append(judge(page, layout, Noise.DENSITY, threshold).content)
    for threshold in THRESHOLDS:
        print(report(f"density > {threshold}", score(samples, texts[threshold])))


def cpu(data: Path) -> None:
    """The extractors take short turns, so that other load on the machine slows them alike."""
    samples = list(datasets.articles(data))
    extractors = {"model": partial(with_sitevec, "model"), **EXTRACTORS}
    seconds = dict.fromkeys(extractors, 0.0)
    # What is loaded once, such as the language detector, is no part of a page's cost.
    for extractor in extractors.values():
        for sample in samples:
            extractor(sample)
    for first in [*range(0, len(samples), TURN_PAGES)] * PASSES:
        for name, extractor in extractors.items():
            started = time.process_time()
            for sample in samples[first : first + TURN_PAGES]:
                extractor(sample)
            seconds[name] += time.process_time() - started
    for name, total in seconds.items():
        milliseconds = 1000 * total / (PASSES * len(samples))
        speed = seconds["trafilatura"] / total
        print(f"{name:<14}{milliseconds:5.1f} ms a page, {speed:.1f} times trafilatura's speed")


def main() -> None:
    parts = {part.__name__: part for part in (quality, thresholds, cpu)}
    parser = argparse.ArgumentParser(description=__doc__, epilog=datasets.__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds the four public sets")
    parser.add_argument("--only", choices=parts)
    args = parser.parse_args()
    for name in [args.only] if args.only else parts:
        parts[name](args.data)


if __name__ == "__main__":
    main()
