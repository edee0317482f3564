"""The network with reverse-mode automatic differentiation, for training."""

from collections import defaultdict
from string import digits

import numpy as np

from sitevec.features.content.lines import SLOT_BITS, tokenise
from sitevec.features.content.network import Network

WIDTHS = {"block": 32, "box": 32, "up": 16, "down": 16, "guess": 1}
TOKEN_WIDTH = 16
DROPOUT = 0.1
TOKEN_DROPOUT = 0.6
NO_TOKENS_RATE = 0.15
_TAGS = """a article aside b blockquote body button code dd div dl dt em figcaption figure footer
form h1 h2 h3 h4 h5 h6 header hidden label li main nav noscript ol p pre section span strong table
tbody td th time tr ul"""
TAGS = tokenise(["<", *(f"<{tag}" for tag in _TAGS.split())]).slots


def sum_rows(rows, index, count):
    """Row i of the result is the sum of the `rows` whose `index` is i."""
    pairs = np.ascontiguousarray(rows).view(np.complex64)
    width = pairs.shape[1]
    total = np.zeros(count * width, np.complex64)
    np.add.at(total, (index[:, None] * width + np.arange(width)).ravel(), pairs.ravel())
    return total.view(np.float32).reshape(count, -1)


class Learner(Network):
    """Each step records on a tape how to turn its result's gradient into those of its inputs."""

    def __init__(self, vocabulary, rng):
        super().__init__({})
        self.rng = rng
        self.tape = []
        self.gradients = defaultdict(float)
        self.weights["slots"] = np.zeros(2**SLOT_BITS, np.uint16)
        self.weights["slots"][vocabulary] = np.arange(1, len(vocabulary) + 1)
        self.weights["tokens"] = self.random((len(vocabulary) + 1, TOKEN_WIDTH), 0.02)
        self.weights["tokens"][0] = 0

    def random(self, shape, scale):
        return self.rng.standard_normal(shape, np.float32) * scale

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
        rows = np.concatenate(inputs, axis=1)
        if name not in self.weights:
            width = WIDTHS[name.rstrip(digits)]
            self.weights[name] = self.random((rows.shape[1], width), rows.shape[1] ** -0.5)
            self.weights[f"{name}.bias"] = np.zeros(width, np.float32)
        matrix = self.weights[name]

        def step_back(gradient):
            self.gradients[name] += rows.T @ gradient
            self.gradients[f"{name}.bias"] += gradient.sum(axis=0)
            start = 0
            for each in inputs:
                yield gradient @ matrix[start : (start := start + each.shape[1])].T.copy()

        return self.record(rows @ matrix + self.weights[f"{name}.bias"], inputs, step_back)

    def layer(self, name, *inputs):
        sums = self.linear(name, *inputs)
        # A unit drops out for a whole page: noise drawn for each block would average away.
        alive = (self.rng.random(sums.shape[1]) > DROPOUT) / np.float32(1 - DROPOUT)
        slope = (sums > 0) * alive
        return self.record(sums * slope, [sums], lambda gradient: [gradient * slope])

    def embed(self, tokens):
        # Hiding tokens teaches the network to cope with other languages and unnamed markup.
        rate = 1 if self.rng.random() < NO_TOKENS_RATE else TOKEN_DROPOUT * self.rng.random()
        table = self.weights["tokens"]
        shown = self.rng.random(len(table)) >= rate
        shown[self.weights["slots"][TAGS]] = True
        shown[0] = False
        rows = self.weights["slots"][tokens.slots].astype(np.intp)
        used = shown[rows]
        lines = np.arange(len(tokens.starts)).repeat(np.diff(tokens.starts, append=len(rows)))[used]

        def step_back(gradient):
            self.gradients["tokens"] += sum_rows(gradient[lines], rows[used], len(table))
            return []

        return self.record(sum_rows(table[rows[used]], lines, len(tokens.starts)), [], step_back)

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
