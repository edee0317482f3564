"""Fit the topic strategy's weights, by crawls that are simulated on files.

Usage: python -m benchmarks.focus_fit TOPIC_WEB SITES [--manuals-only] [--score TASKS]
                                      [--examples-only]

It prints weights.json.
Each round crawls with the weights of the round before, and fits new ones to all that was seen.
The embeddings are added last, so that the other weights still suit pages in other languages.
The weights for examples are fitted after all others, which --examples-only keeps as shipped.
The topics of Wikispeedia's own tasks.json take no part. focus_tasks.py credits the data.
"""

import argparse
import json
import random
import sys
from dataclasses import asdict, dataclass, field, replace
from functools import cache
from pathlib import Path
from urllib.parse import quote, unquote

import numpy as np
from scipy.optimize import minimize
from sklearn.linear_model import LogisticRegression

from benchmarks import focus_tasks
from benchmarks.focus_tasks import Task
from sitevec.crawler.focus.topic.document import make_document
from sitevec.crawler.focus.topic.learner import Learner, Weights
from sitevec.crawler.focus.topic.lexicon import Lexicon
from sitevec.crawler.focus.topic.link_features import LinkFeatures
from sitevec.crawler.focus.topic.link_score import link_signals
from sitevec.crawler.focus.topic.strategy import FIRST_BATCH
from sitevec.crawler.frontier.plan import FetchedPage
from sitevec.features.base.urls import url_key
from sitevec.features.extraction import Extraction, parse_page
from sitevec.features.extraction.recipe import Recipe

ORIGIN = "http://site.test/"
ROUNDS = 2
SAMPLE = 80  # of each batch's queue: this many from its head, and as many from the rest
# Unconstrained, correlated signals get large weights of opposite signs, which overfit one site.
NEGATIVE = {"off-topic inlinks"}
MIN_WEIGHT = 0.05  # per standard deviation of any other signal, so that none is ignored elsewhere
MIN_INHERITED = 0.4  # Well-linked sites need no tunnelling, so they would give it no weight.
FREE = {"in a list", "siblings", "position", "embedding missing"}
_WORDS = {"any topic word": 0.4, "every topic word": 0.8, "topic in opening": 0.6, "length": -0.2}
_LINK = {
    "soft relevant votes": (0.3, 1),
    "off-topic inlinks": (-3, 0.05),
    "context": (0.8, 0.4),
    "topic in all contexts": (0.4, 0.5),
    "topic in anchor or URL": (1.5, 0.2),
    "highest Rocchio weight": (4, 0.05),
    "relevance of pages with words": (3, 0.1),
    "reward of best siblings": (4, 0.05),
    "reward of shape": (3, 0.05),
    "reward of ending": (5, 0.03),
}
INITIAL_WEIGHTS = Weights(
    words=_WORDS | {"bias": -0.7},
    page=_WORDS | {"similarity to core": 2, "similarity to off-topic pages": -1, "opening": 1},
    examples={
        "bias": 0.5,
        "similarity to core": 2,
        "similarity to seeds": 1.5,
        "similarity to off-topic pages": -1,
        "nearer to a counter-example": -1,
        "opening": 1,
        "links to relevant pages": 0.5,
        "length, later": -0.5,
    },
    link={"bias": -2} | {name: weight for name, (weight, _) in _LINK.items()},
    std={"bias": 1} | {name: std for name, (_, std) in _LINK.items()},
)
MANUAL_WEIGHT = 0.2
lexicon_for = cache(Lexicon)


@cache
def fetch(site: Path, topic: str, url: str) -> FetchedPage:
    page = parse_page((site / path_of(url)).read_bytes(), url)
    document = make_document(page, Extraction(page, Recipe()).run(), lexicon_for(topic))
    links = {link: url_key(link) for link in document.targets if is_page(site, link)}
    return FetchedPage(url_key(url), url, 0, False, document, links)


def path_of(url: str) -> str:
    return unquote(url.removeprefix(ORIGIN))


@cache
def is_page(site: Path, url: str) -> bool:
    return url.startswith(ORIGIN) and url.endswith(".html") and (site / path_of(url)).is_file()


@dataclass
class Queue:
    """A sample of the queue before one batch, best first."""

    signals: dict[str, np.ndarray]
    relevant: np.ndarray
    frequency: np.ndarray  # how many queued URLs each row represents

    def scores(self, weights: dict[str, float]) -> np.ndarray:
        return sum(weight * self.signals[name] for name, weight in weights.items())

    def part(self, *, embeddings: bool) -> dict[str, np.ndarray]:
        return {n: v for n, v in self.signals.items() if n.startswith("embedding") == embeddings}


@dataclass
class Crawl(Learner):
    """A learner that records its signals as training data."""

    pages: list[tuple[str, dict[str, float]]] = field(default_factory=list)
    queues: list[Queue] = field(default_factory=list)
    unwanted: set[int] = field(default_factory=set)  # the keys of the counter-examples

    def classify(self, page, signals, *links):
        if not page.is_seed and page.key not in self.unwanted:
            self.pages.append((path_of(page.url), signals))
        return super().classify(page, signals, *links)

    def run(self, task: Task, budget: int) -> list[str]:
        features, urls, fetched = LinkFeatures(), {}, []
        batch, rng = [ORIGIN + quote(seed) for seed in task.seeds], np.random.default_rng(0)
        for path in task.counterexamples:
            page = fetch(task.site, task.topic, ORIGIN + quote(path))
            self.unwanted.add(page.key)
            self.learn([replace(page, links={}, label=False)], features)
        while batch and len(fetched) < budget:
            pages = [fetch(task.site, task.topic, url) for url in batch]
            if not fetched:
                pages = [replace(p, is_seed=True, label=task.by_examples or None) for p in pages]
            self.learn(pages, features)
            fetched += map(path_of, batch)
            urls |= {key: url for page in pages for url, key in page.links.items()}
            keys, records = features.unfetched()
            order = np.argsort(-self.score_links(records), kind="stable")
            batch = [urls[keys[row]] for row in order[:FIRST_BATCH]]
            rows = np.r_[order[:SAMPLE], rng.permutation(order[SAMPLE:])[:SAMPLE]]
            signals = link_signals(records[rows], self.stats, self.lexicon)
            self.queues.append(
                Queue(
                    {name: values.astype("f4") for name, values in signals.items()},
                    np.array([path_of(urls[keys[row]]) in task.relevant for row in rows]),
                    np.where(np.arange(len(rows)) < SAMPLE, 1, max(len(order) / SAMPLE - 1, 1)),
                )
            )
        return fetched[:budget]


def fit_logistic(rows: list[tuple[dict, bool, float]], names: list[str]) -> dict[str, float]:
    """Logistic regression on rows of signals, label and weight."""
    signals, labels, weights = zip(*rows, strict=True)
    table = np.array([[each[name] for name in names] for each in signals])
    model = LogisticRegression(C=0.3, fit_intercept=False, solver="newton-cholesky")
    model.fit(table, labels, np.array(weights) / np.mean(weights))
    return dict(zip(names, model.coef_[0].tolist(), strict=True))


def fit_ranking(queues: list[tuple[Queue, float]], penalty: float = 0.02) -> dict[str, float]:
    """Maximise the log likelihood that a URL drawn by a softmax over its queue is relevant."""
    queues = [(queue, weight) for queue, weight in queues if queue.relevant.any()]
    names = list(queues[0][0].signals)
    table = np.vstack([np.column_stack(list(queue.signals.values())) for queue, _ in queues])
    scale = table.std(axis=0) + 1e-6
    table = (table - table.mean(axis=0)) / scale
    relevant = np.concatenate([queue.relevant for queue, _ in queues])
    frequency = np.concatenate([queue.frequency for queue, _ in queues])
    queue_of = np.repeat(np.arange(len(queues)), [len(queue.relevant) for queue, _ in queues])
    weights = np.array([weight for _, weight in queues])
    weights /= weights.sum()

    def loss(coefficients):
        odds = frequency * np.exp((table @ coefficients.astype("f4")).astype(float).clip(-80, 80))
        probabilities = odds / np.bincount(queue_of, odds)[queue_of]
        hits = np.bincount(queue_of, probabilities * relevant) + 1e-6
        slopes = (weights / hits)[queue_of] * probabilities * (hits[queue_of] - relevant)
        value = penalty / 2 * coefficients @ coefficients - weights @ np.log(hits)
        return value, penalty * coefficients + table.T @ slopes.astype("f4")

    limits = dict.fromkeys(FREE, (None, None)) | dict.fromkeys(NEGATIVE, (None, -MIN_WEIGHT))
    limits["inherited relevance"] = MIN_INHERITED, None
    bounds = [(0, 0) if name == "bias" else limits.get(name, (MIN_WEIGHT, None)) for name in names]
    best = minimize(loss, np.zeros(len(names)), jac=True, bounds=bounds, options={"maxiter": 50})
    return dict(zip(names, (best.x / scale).tolist(), strict=True))


def weighted_pages(crawls: list[tuple[Task, Crawl]]) -> list[tuple[dict, bool, float]]:
    """Longer crawls count for more, but not in proportion."""
    return [
        (signals, path in task.relevant, len(crawl.pages) ** -0.5)
        for task, crawl in crawls
        for path, signals in crawl.pages
    ]


def fit_pages(crawls: list[tuple[Task, Crawl]], old: Weights) -> Weights:
    pages = weighted_pages(crawls)
    names = [name for name in pages[0][0] if "counter-example" not in name]
    return replace(old, words=fit_logistic(pages, list(old.words)), page=fit_logistic(pages, names))


def fit_examples(tasks: list[Task], weights: Weights) -> Weights:
    """Most tasks get eight examples and fifteen counter-examples, and the others fewer."""
    sizes = [(8, 15), (8, 15), (3, 5), (8, 15), (8, 15), (5, 0), (2, 2)]
    tasks = [
        focus_tasks.with_examples(task, *sizes[number % len(sizes)], near=number % 2 == 1)
        for number, task in enumerate(tasks)
    ]
    weights, pages = replace(weights, examples=INITIAL_WEIGHTS.examples), []
    for _ in range(ROUNDS):
        pages += weighted_pages(simulate(tasks, weights))
        weights = replace(weights, examples=fit_logistic(pages, list(weights.examples)))
    return weights


def fit_links(crawls: list[tuple[Task, Crawl]], old: Weights) -> Weights:
    queues = weighted_queues(crawls)
    order = fit_ranking([(replace(q, signals=q.part(embeddings=False)), w) for q, w in queues])
    return Weights(old.words, old.page, old.examples, *calibrate(order, queues))


def add_embeddings(crawls: list[tuple[Task, Crawl]], old: Weights) -> Weights:
    """The other signals of a link enter as one, and so keep their proportions."""
    queues = weighted_queues(crawls)
    order = fit_ranking(
        [
            (replace(q, signals={"rest": q.scores(old.link)} | q.part(embeddings=True)), weight)
            for q, weight in queues
        ]
    )
    scale = order.pop("rest")
    rest = {name: scale * weight for name, weight in old.link.items()} | {"bias": 0}
    return Weights(old.words, old.page, old.examples, *calibrate(rest | order, queues))


def weighted_queues(crawls: list[tuple[Task, Crawl]]) -> list[tuple[Queue, float]]:
    # A manual's URLs give its chapters away, which a crawl soon finds out by itself.
    return [
        (queue, len(crawl.queues) ** -0.5 * (1 if task.site.name == "wiki" else MANUAL_WEIGHT))
        for task, crawl in crawls
        for queue in crawl.queues
    ]


def calibrate(order: dict[str, float], queues: list[tuple[Queue, float]]) -> tuple[dict, dict]:
    """A link's weights and standard deviations. It is calibrated on the heads of the queues."""
    heads = []
    for queue, weight in queues:
        scores = queue.scores(order)
        for row in np.argsort(-scores)[: 2 * FIRST_BATCH]:
            heads.append(({"bias": 1, "score": scores[row]}, queue.relevant[row], weight))
    scaling = fit_logistic(heads, ["bias", "score"])
    link = {name: scaling["score"] * weight for name, weight in order.items()}
    std = {
        name: float(np.concatenate([queue.signals[name][:SAMPLE] for queue, _ in queues]).std())
        for name in order
    }
    return link | {"bias": scaling["bias"]}, std | {"bias": 1.0}


def training_tasks(topic_web: Path) -> list[Task]:
    """Each topic as given, with fewer words and seeds, and from a seed that is off topic."""
    tasks = focus_tasks.wikispeedia_tasks(focus_tasks.FURTHER_TOPICS, topic_web)
    varied, rng = [], random.Random(0)
    for number, task in enumerate(t for t in tasks if t.name not in focus_tasks.UNSEEN_TOPICS):
        if number % 6 == 2:
            task = replace(task, topic=" ".join(task.topic.split()[:2]), seeds=task.seeds[:1])
        elif number % 6 == 5:
            task = replace(task, seeds=[rng.choice(["England.html", "India.html"])])
        varied.append(task)
    return varied


def simulate(tasks: list[Task], weights: Weights) -> list[tuple[Task, Crawl]]:
    crawls, harvests = [], []
    for task in tasks:
        crawl, budget = Crawl(lexicon_for(task.topic), weights), len(task.relevant)
        # Going past the budget shows what happens when few relevant pages are left.
        fetched = crawl.run(task, budget * 5 // 4 + 12)
        harvests.append(len(task.relevant.intersection(fetched[:budget])) / budget)
        crawls.append((task, crawl))
    print(f"harvest rate {np.mean(harvests):.3f} on {len(tasks)} tasks", file=sys.stderr)
    return crawls


def fit_words(tasks: list[Task]) -> Weights:
    weights, crawls = INITIAL_WEIGHTS, []
    for _ in range(ROUNDS):
        crawls += simulate(tasks, weights)
        weights = fit_links(crawls, fit_pages(crawls, weights))
    weights = add_embeddings(crawls, weights)
    # With embeddings a crawl meets other pages, and fewer off topic, so refit the page models.
    return fit_pages(simulate(tasks, weights), weights)


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("topic_web", type=Path)
    parser.add_argument("sites", type=Path)
    parser.add_argument("--manuals-only", action="store_true")
    parser.add_argument("--examples-only", action="store_true")
    parser.add_argument("--score", type=Path, help="a tasks.json to try the fitted weights on")
    options = parser.parse_args()
    tasks = list(focus_tasks.manual_tasks(options.sites))
    tasks += [] if options.manuals_only else training_tasks(options.topic_web)
    weights = fit_examples(tasks, Weights.shipped() if options.examples_only else fit_words(tasks))
    if options.score:
        simulate(list(focus_tasks.wikispeedia_tasks(options.score, options.topic_web)), weights)
    rounded = {
        model: {name: round(weight, 3) for name, weight in signals.items()}
        for model, signals in asdict(weights).items()
    }
    print(json.dumps(rounded, indent=2))


if __name__ == "__main__":
    main()
