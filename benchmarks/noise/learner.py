"""The network with reverse-mode automatic differentiation, for training."""

from collections import defaultdict
from string import digits

import numpy as np
from scipy.sparse import csc_array, csr_array

from sitevec.features.noise.lines import SLOT_BITS, tokenise
from sitevec.features.noise.network import ROUNDS, NeuralNetwork

WIDTHS = {"block": 48, "box": 48, "up": 24, "down": 24, "guess": 1, "kind": 7}
TOKEN_WIDTH = 16
DROPOUT = 0.2
JITTER = 0.15
TOKEN_DROPOUT = 0.6
NO_TOKENS_RATE = 0.15
_TAGS = """a article aside b blockquote body button code dd div dl dt em figcaption figure footer
form h1 h2 h3 h4 h5 h6 header hidden label li main nav noscript ol p pre section span strong table
tbody td th time tr ul"""
TAGS = tokenise(["<", *(f"<{tag}" for tag in _TAGS.split())]).slots


def sum_rows(rows, index, count):
    """Row i of the result is the sum of the `rows` whose `index` is i."""
    ones, steps = np.ones(len(index), np.float32), np.arange(len(index) + 1)
    return csc_array((ones, index, steps), shape=(count, len(index))) @ rows


class Learner(NeuralNetwork):
    """Each step records on a tape how to turn its result's gradient into those of its inputs."""

    def __init__(self, vocabulary, rng):
        super().__init__({})
        self.rng = rng
        self.batch = None
        self.results = {}
        self.tape = []
        self.gradients = defaultdict(float)
        self.weights["slots"] = np.zeros(2**SLOT_BITS, np.uint16)
        self.weights["slots"][vocabulary] = np.arange(1, len(vocabulary) + 1)
        self.weights["tokens"] = self.random((len(vocabulary) + 1, TOKEN_WIDTH), 0.02)
        self.weights["tokens"][0] = 0

    def random(self, shape, scale):
        return self.rng.standard_normal(shape, np.float32) * scale

    def forward(self, batch):
        """The guesses at each block, and the guess at each page's type that its body gives."""
        self.batch = batch
        for table in (batch.blocks, batch.boxes):
            # Each site shifts the signals in its own way, which must not be learned by heart.
            shifts = self.random((len(batch.bodies), table.shape[1]), JITTER)
            shifts *= table[::4].std(axis=0)
            table += shifts.repeat(batch.counts_of(table), axis=0)
        logits = self.logits(batch, batch)
        return logits, self.linear(
            "kind", self.pick(self.results[f"box{ROUNDS - 1}"], batch.bodies)
        )

    def backward(self, results, gradients):
        """Add to `self.gradients`, given the loss's gradient for each of `results`."""
        flowing = dict(zip(map(id, results), gradients, strict=True))
        while self.tape:
            result, inputs, step_back = self.tape.pop()
            for each, gradient in zip(inputs, step_back(flowing.pop(id(result))), strict=True):
                earlier = flowing.get(id(each))
                flowing[id(each)] = gradient if earlier is None else earlier + gradient

    def record(self, result, inputs, step_back):
        self.tape.append((result, inputs, step_back))
        return result

    def linear(self, name, *inputs):
        rows = np.concatenate(inputs, axis=1) if len(inputs) > 1 else inputs[0]
        if name not in self.weights:
            width = WIDTHS[name.rstrip(digits)]
            self.weights[name] = self.random((rows.shape[1], width), rows.shape[1] ** -0.5)
            self.weights[f"{name}.bias"] = np.zeros(width, np.float32)
        matrix = self.weights[name]

        def step_back(gradient):
            self.gradients[name] += rows.T @ gradient
            self.gradients[f"{name}.bias"] += np.ones(len(rows), np.float32) @ gradient
            start = 0
            for each in inputs:
                part = matrix[start : (start := start + each.shape[1])]
                yield gradient @ part.T.copy() if id(each) in learned else None

        learned = {id(result) for result, _, _ in self.tape}
        result = rows @ matrix
        result += self.weights[f"{name}.bias"]
        return self.record(result, inputs, step_back)

    def layer(self, name, *inputs):
        sums = self.linear(name, *inputs)
        # A unit drops out for a whole page: noise drawn for each block would average away.
        counts = self.batch.counts_of(sums)
        alive = (self.rng.random((len(counts), sums.shape[1])) > DROPOUT) / np.float32(1 - DROPOUT)
        slope = alive.repeat(counts, axis=0)
        slope *= sums > 0
        self.results[name] = sums * slope
        return self.record(self.results[name], [sums], lambda gradient: [gradient * slope])

    def embed(self, tokens):
        # Hiding tokens teaches the network to cope with other languages and unnamed markup.
        table, pages = self.weights["tokens"], len(self.batch.bodies)
        rates = TOKEN_DROPOUT * self.rng.random((pages, 1))
        rates[self.rng.random(pages) < NO_TOKENS_RATE] = 1
        shown = self.rng.random((pages, len(table)), np.float32) >= rates
        shown[:, self.weights["slots"][TAGS]] = True
        shown[:, 0] = False
        rows = self.weights["slots"].take(tokens.slots).astype(np.intp)
        used = shown.take(self.batch.page_of_token * len(table) + rows).astype(np.float32)
        bounds = np.append(tokens.starts, len(rows))
        lines = csr_array((used, rows, bounds), shape=(len(tokens.starts), len(table)))

        def step_back(gradient):
            self.gradients["tokens"] += lines.T @ gradient
            return []

        return self.record(lines @ table, [], step_back)

    def pick(self, rows, index):
        def step_back(gradient):
            return [sum_rows(gradient.reshape(index.size, -1), index.ravel(), len(rows))]

        return self.record(super().pick(rows, index), [rows], step_back)

    def pool(self, blocks, spans, weight, per_weight):
        result = super().pool(blocks, spans, weight, per_weight)
        return self.record(
            result, [blocks], lambda gradient: [spans.scatter(gradient * per_weight) * weight]
        )

    def inherit(self, boxes, spans):
        result = super().inherit(boxes, spans)
        slope = (1 - result) ** 2
        return self.record(result, [boxes], lambda gradient: [spans.gather(gradient * slope)])
