"""Train the model that ships, and cross-validate the method by site.

python -m benchmarks.noise.train DATA SITES [--folds 5]
"""

import argparse
import sys
import zlib
from collections import Counter, defaultdict
from importlib.resources import files
from pathlib import Path

import numpy as np

from benchmarks.noise import datasets, manuals
from benchmarks.noise.batch import Batch
from benchmarks.noise.examples import Example, prepare
from benchmarks.noise.learner import Learner
from benchmarks.noise.plain import plain_pages
from benchmarks.noise.remix import Remixer
from benchmarks.noise.scores import HARD_TYPES, report, score
from sitevec.features.noise.network import NeuralNetwork

PLAIN_PAGES = 500
EPOCHS = 16
BATCH_PAGES = 8
LEARNING_RATE = 0.003
MATRIX_RATE = 3
WEIGHT_DECAY = 0.1
MAX_GRADIENT = 5
MIN_SITES = 35
F1_WEIGHT = 0.4
EARLY_GUESS_WEIGHT = 0.3
TYPE_WEIGHT = 0.1
STRESS_WEIGHT = 0.3
PRICE_STRESS_WEIGHT = 0.9
HARD_TYPE_WEIGHT = 1.3
SET_WEIGHTS = {
    "wcxb": 1.0,
    "articles": 4.0,
    "snippets": 2.2,
    "more": 1.3,
    "manuals": 0.7,
    "plain": 0.5,
    "company": 0.5,
    "hand-written": 0.7,
}
PAGE_TYPES = ["article", "collection", "documentation", "forum", "listing", "product", "service"]


def vocabulary(examples: list[Example]) -> np.ndarray:
    """The tokens that many sites use: a rarer one would only help to memorise its site."""
    by_site = defaultdict(set)
    for example in examples:
        by_site[example.site].update(example.signals.tokens.slots.tolist())
    sites = Counter(slot for slots in by_site.values() for slot in slots)
    return np.array(sorted(slot for slot, count in sites.items() if count >= MIN_SITES), int)


def loss_gradient(logits: np.ndarray, example: Example) -> np.ndarray:
    """Of cross-entropy, less the page's expected F1 where the answer is scored by its words.

    `logits` has a column for each of the network's guesses.
    """
    guess, dataset = 0.5 + 0.5 * np.tanh(0.5 * logits.T), example.sample.dataset
    labels, known, words, stress = example.rows
    if dataset in ("snippets", "plain"):
        gradient = (guess - labels) * known / max(known.sum(), 6)
    else:
        weight, words = words**0.7 * known, words * known
        weight /= np.sqrt(weight.sum() * (weight @ labels))
        more = PRICE_STRESS_WEIGHT if example.sample.page_type == "product" else STRESS_WEIGHT
        gradient = (guess - labels) * (weight + stress * more / max(stress.sum() / 3, 1))
        total = (guess @ words + words @ labels)[:, None]
        f1 = 2 * (guess @ (words * labels))[:, None] / total
        gradient += F1_WEIGHT * (f1 - 2 * labels) * words / total * guess * (1 - guess)
    gradient[:-1] *= EARLY_GUESS_WEIGHT
    gradient *= HARD_TYPE_WEIGHT if example.sample.page_type in HARD_TYPES else 1
    return (gradient * SET_WEIGHTS[dataset]).astype(np.float32)


def type_gradient(logits: np.ndarray, examples: list[Example]) -> np.ndarray:
    """What counts as content depends on a page's type, so the network learns to tell that too."""
    types = np.array([[each.sample.page_type == name for name in PAGE_TYPES] for each in examples])
    odds = np.exp(logits - logits.max(axis=1, keepdims=True))
    gradient = odds / odds.sum(axis=1, keepdims=True) - types
    return (TYPE_WEIGHT * gradient * types.any(axis=1, keepdims=True)).astype(np.float32)


def orthogonal(matrix: np.ndarray) -> np.ndarray:
    """The matrix with its singular values brought near to 1."""
    values, vectors = np.linalg.eigh(matrix.T @ matrix)
    return matrix @ (vectors / np.sqrt(abs(values) + 1e-4 * values[-1] + 1e-20)) @ vectors.T


def train(examples: list[Example], seed: int) -> NeuralNetwork:
    """Orthogonalised momentum (Muon) for the layers' matrices, and AdamW for the rest."""
    examples = [example for example in examples if example.has_content]
    rng = np.random.default_rng(seed)
    learner, remixer = Learner(vocabulary(examples), rng), Remixer(examples, seed)
    order = np.concatenate([rng.permutation(len(examples)) for _ in range(EPOCHS)])
    batches = np.array_split(order, len(order) // BATCH_PAGES)
    means, squares = defaultdict(float), defaultdict(float)
    for step, chosen in enumerate(batches, 1):
        pages = [remixer.remix(examples[i]) for i in chosen]
        batch = Batch([(page.signals, page.surroundings) for page in pages])
        logits, types = learner.forward(batch)
        guesses = np.hstack([*map(loss_gradient, batch.split(np.hstack(logits)), pages)])
        learner.backward([*logits, types], [*guesses[:, :, None], type_gradient(types, pages)])
        rate = LEARNING_RATE * min(step / 100, 1 - step / len(batches))
        norm = sum(float(np.vdot(each, each)) for each in learner.gradients.values()) ** 0.5
        for name, gradient in learner.gradients.items():
            gradient /= max(norm, MAX_GRADIENT)
            means[name] += 0.1 * (gradient - means[name])
            if name != "tokens" and gradient.ndim == 2 and gradient.shape[1] > 1:
                change = MATRIX_RATE * orthogonal(0.9 * means[name] + 0.1 * gradient)
            else:
                squares[name] += 0.005 * (gradient**2 - squares[name])
                change = means[name] / (np.sqrt(squares[name] / (1 - 0.995**step)) + 1e-4)
            learner.weights[name] -= rate * (change + WEIGHT_DECAY * learner.weights[name])
        learner.gradients.clear()
    return NeuralNetwork({k: v for k, v in learner.weights.items() if not k.startswith("kind")})


def cross_validate(
    public: list[Example], extra: list[Example], folds: int, seed: int
) -> dict[str, float]:
    """Score each page with a network that saw no page of its site, in any of the sets."""
    fold_of = [zlib.crc32(example.site.encode()) % folds for example in public]
    samples, texts = [], []
    for fold in range(folds):
        seen = [example for example, at in zip(public, fold_of, strict=True) if at != fold]
        unseen = [example for example, at in zip(public, fold_of, strict=True) if at == fold]
        held_out = {example.site for example in unseen}
        network = train(seen + [each for each in extra if each.site not in held_out], seed)
        samples += (example.sample for example in unseen)
        texts += (example.extracted_by(network) for example in unseen)
        print(report(f"{fold + 1} of {folds} folds", score(samples, texts)), file=sys.stderr)
    return score(samples, texts)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog=datasets.__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds the four public sets")
    parser.add_argument("sites", type=Path, help="the folder that holds the manuals")
    parser.add_argument("--out", type=Path, default=files("sitevec.features.noise") / "model.npz")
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
