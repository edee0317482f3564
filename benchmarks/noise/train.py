"""Train the model that ships, and cross-validate the method by site.

python -m benchmarks.noise.train DATA SITES [--folds 5]
"""

import argparse
import sys
import zlib
from importlib.resources import files
from pathlib import Path

import numpy as np

from benchmarks.noise import datasets, manuals
from benchmarks.noise.examples import Example, prepare
from benchmarks.noise.plain import plain_pages
from benchmarks.noise.scores import report, score
from benchmarks.noise.training import train

PLAIN_PAGES = 500


def cross_validate(
    public: list[Example], extra: list[Example], folds: int, seed: int
) -> dict[str, float]:
    """Score each page with a network that saw no page of its site, in any of the sets."""
    fold_of = [zlib.crc32(example.site.encode()) % folds for example in public]
    samples, texts = [], []
    for fold in range(folds):
        seen = [example for example, at in zip(public, fold_of, strict=True) if at != fold]
        unseen = [example for example, at in zip(public, fold_of, strict=True) if at == fold]
        network = train(seen + extra, seed)
        samples += (example.sample for example in unseen)
        texts += (example.extracted_by(network) for example in unseen)
        print(report(f"{fold + 1} of {folds} folds", score(samples, texts)), file=sys.stderr)
    return score(samples, texts)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog=datasets.__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds the three public sets")
    parser.add_argument("sites", type=Path, help="the folder that holds the manuals")
    parser.add_argument("--out", type=Path, default=files("sitevec.features.content") / "model.npz")
    parser.add_argument("--folds", type=int, default=0, help="cross-validate too")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()

    public = list(map(prepare, datasets.load(args.data)))
    extra = [*plain_pages(PLAIN_PAGES, args.seed), *manuals.training_pages(args.sites)]
    extra = list(map(prepare, extra))
    np.savez_compressed(args.out, **train(public + extra, args.seed).weights)
    print(f"wrote {args.out}", file=sys.stderr)
    if args.folds:
        print(report("model", cross_validate(public, extra, args.folds, args.seed)))


if __name__ == "__main__":
    main()
