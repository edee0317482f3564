"""Measure what stripping site templates gains on manuals, whose main container is the answer.

python -m benchmarks.noise.templates SITES [NAME ...] [--pages N]
"""

import argparse
from pathlib import Path
from statistics import fmean

from benchmarks.noise.manuals import manual
from benchmarks.noise.scores import word_f1
from sitevec.features.noise.templates import find_templates
from sitevec.features.noise.verdicts import Noise, Verdict, judge
from sitevec.features.page.blocks import segment


def kept_text(verdicts: list[Verdict]) -> str:
    return "\n".join(verdict.text for verdict in verdicts if verdict.kept)


def measure(sites: Path, name: str, most: int | None) -> None:
    samples = list(manual(sites, name, most))
    pages = [sample.page() for sample in samples]
    for noise in Noise:
        judged = [(page, list(judge(page, segment(page), noise))) for page in pages]
        templates = find_templates(judged)
        pairs = list(zip(samples, judged, strict=True))
        before = fmean(word_f1(kept_text(each), sample.content) for sample, (_, each) in pairs)
        after = fmean(
            word_f1(kept_text(templates.strip(*pair)), sample.content) for sample, pair in pairs
        )
        print(f"{name}, {len(samples)} pages, {noise}: F1 {before:.3f} to {after:.3f}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sites", type=Path, help="the folder that holds the manuals")
    parser.add_argument("names", nargs="*", default=["python", "django"])
    parser.add_argument("--pages", type=int, help="a random choice of this many from each")
    args = parser.parse_args()
    for name in args.names:
        measure(args.sites, name, args.pages)


if __name__ == "__main__":
    main()
