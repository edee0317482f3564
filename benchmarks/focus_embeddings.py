"""Train the word vectors that topic focus ships, on WordNet 3.0 (Princeton University).

Usage: python -m benchmarks.focus_embeddings WORDNET

WORDNET holds data.noun and the like, as Debian's wordnet-base has them in /usr/share/wordnet.
A sense is described by its definition and those of related senses, then reduced by truncated SVD.
"""

import argparse
import re
from collections import defaultdict
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path

import numpy as np
from scipy.sparse import csr_array, diags_array
from sklearn.cluster import MiniBatchKMeans
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import randomized_svd

from sitevec.crawler.focus.topic.embeddings import DIMENSIONS, content_stems, key_of
from sitevec.features.text.tokens import words

PARTS = {"noun": "n", "verb": "v", "adj": "a"}
# WordNet's pointers: to a kind, an instance's class, a subject, a whole or a root word; and back.
BROADER = {"@", "@i", ";c", "#m", "#p", "\\", "&"}
NARROWER = {"~", "~i", "-c", "%p", "+"}
BROADER_STEPS, BROADER_WEIGHT, NARROWER_WEIGHT = 3, 0.7, 0.5
CODEBOOKS = 6


@dataclass(frozen=True)
class Sense:
    stems: list[str]  # of its names and its definition
    pointers: list[tuple[str, str]]


def entries(wordnet: Path, kind: str):
    """Each line of the `data` or `index` files, with its part of speech."""
    for name, part in PARTS.items():
        for line in (wordnet / f"{kind}.{name}").read_text("utf-8").splitlines():
            if not line.startswith(" "):
                yield part, line


def read_senses(wordnet: Path) -> dict[str, Sense]:
    senses = {}
    for part, line in entries(wordnet, "data"):
        head, _, gloss = line.partition("|")
        offset, _, _, count, *rest = re.sub(r"\(\w+\)", "", head).split()
        names, (size, *rest) = rest[: 2 * int(count, 16) : 2], rest[2 * int(count, 16) :]
        pointers = [
            (rest[at], rest[at + 2].replace("s", "a") + rest[at + 1])
            for at in range(0, 4 * int(size), 4)
        ]
        definition = gloss.partition('"')[0]
        senses[part + offset] = Sense(content_stems(words(f"{names} {definition}")), pointers)
    return senses


def sense_vectors(senses: dict[str, Sense]) -> dict[str, np.ndarray]:
    rows = {name: row for row, name in enumerate(senses)}

    def related(kinds: set[str]) -> csr_array:
        edges = [
            (row, rows[target])
            for row, sense in enumerate(senses.values())
            for kind, target in sense.pointers
            if kind in kinds and target in rows
        ]
        graph = csr_array((np.ones(len(edges)), np.transpose(edges)), shape=(len(rows),) * 2)
        return normalize(graph, "l1")

    counter = CountVectorizer(analyzer=lambda sense: sense.stems, binary=True, min_df=3)
    uses = csr_array(counter.fit_transform(senses.values()))
    df = uses.sum(axis=0)
    # A very rare word ties too few senses together to deserve its full IDF.
    own = normalize(uses @ diags_array(np.log(len(rows) / df) * np.sqrt(np.minimum(df / 30, 1))))
    described, broader = own, related(BROADER)
    for _ in range(BROADER_STEPS):
        described = own + BROADER_WEIGHT * broader @ described
    described = normalize(described + NARROWER_WEIGHT * related(NARROWER) @ own).astype(np.float32)
    left, scales, _ = randomized_svd(described, DIMENSIONS, n_iter=4, random_state=0)
    return dict(zip(senses, normalize(left * scales**0.3), strict=True))


def word_vectors(wordnet: Path, senses: dict[str, np.ndarray]) -> dict[int, np.ndarray]:
    """By key. A word's senses are listed commonest first, and links mostly name nouns."""
    vectors = defaultdict(float)
    for part, line in entries(wordnet, "index"):
        name, _, count, *rest = line.split()
        stems = content_stems(words(name))
        is_phrase = len(stems) == 2 and part == "n" and stems[0] not in ("genus", "family")
        if len(stems) == 1 or is_phrase:
            for rank, offset in enumerate(rest[-int(count) :], 1):
                vectors[key_of(stems)] += senses[part + offset] / rank / (1 if part == "n" else 2)
    return dict(sorted(vectors.items()))


def quantise(vectors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Residual quantisation: each codebook describes what those before it left out."""
    rest, codebooks, choices = 127 * vectors, [], []
    for _ in range(CODEBOOKS):
        model = MiniBatchKMeans(256, batch_size=4096, random_state=0).fit(rest)
        codebooks.append(model.cluster_centers_.round().astype(np.int8))
        choices.append(model.labels_.astype(np.uint8))
        rest = rest - codebooks[-1][choices[-1]]
    return np.array(codebooks), np.array(choices)


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("wordnet", type=Path)
    shipped = files("sitevec.crawler.focus.topic") / "embeddings.npz"
    parser.add_argument("--out", type=Path, default=shipped)
    options = parser.parse_args()
    by_key = word_vectors(options.wordnet, sense_vectors(read_senses(options.wordnet)))
    vectors = normalize(list(by_key.values()))
    codebooks, choices = quantise(normalize(vectors - vectors.mean(axis=0)).astype(np.float32))
    steps = np.diff(list(by_key), prepend=0).astype(np.uint16)
    assert steps.sum() == max(by_key), "a step between two keys is too long"
    np.savez_compressed(options.out, steps=steps, choices=choices, codebooks=codebooks)
    print(f"wrote {len(by_key):,} vectors to {options.out}")


if __name__ == "__main__":
    main()
