"""Measure what stripping site templates gains on manuals, whose main container is the answer.

python -m benchmarks.noise.templates SITES [NAME ...]
"""

import argparse
from pathlib import Path
from statistics import fmean

from benchmarks.noise.manuals import manual
from benchmarks.noise.scores import word_f1
from sitevec.features.content.blocks import segment
from sitevec.features.content.noise import Noise, Verdict, judge
from sitevec.features.content.templates import find_templates


def kept_text(verdicts: list[Verdict]) -> str:
    return "\n".join(verdict.text for verdict in verdicts if verdict.kept)


def measure(sites: Path, name: str) -> None:
    samples = list(manual(sites, name))
    judged = {noise: [] for noise in Noise}
    for sample in samples:
        page = sample.page()
        layout = segment(page)
        for noise in Noise:
            judged[noise].append(judge(page, layout, noise))
    for noise, verdicts in judged.items():
        pairs = list(zip(samples, verdicts, strict=True))
        templates = find_templates((sample.page(), each) for sample, each in pairs)
        before = fmean(word_f1(kept_text(each), sample.content) for sample, each in pairs)
        after = fmean(
            word_f1(kept_text(templates.strip(sample.page(), each)), sample.content)
            for sample, each in pairs
        )
        print(f"{name}, {len(samples)} pages, {noise}: F1 {before:.3f} to {after:.3f}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sites", type=Path, help="the folder that holds the manuals")
    parser.add_argument("names", nargs="*", default=["python", "django"])
    args = parser.parse_args()
    for name in args.names:
        measure(args.sites, name)


if __name__ == "__main__":
    main()
