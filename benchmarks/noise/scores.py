"""Each data set's own measure of an extractor."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from statistics import fmean, harmonic_mean

from benchmarks.noise.datasets import Sample
from sitevec.features.page.lexicon import PRICE

WORD = re.compile(r"\w+")
_WIDE = "\u3040-\u30ff\u3400-\u9fff"
WORD_OR_CHARACTER = re.compile(rf"[{_WIDE}]|[^\W{_WIDE}]+")
"""Each Chinese or Japanese character is a word."""
THOUSANDS = re.compile(r"(?<=\d)[,.](?=\d{3}(?!\d))")
AMOUNT = re.compile(r"(?<!\d)(?<!\d[,.])\d{1,9}(?!\d)")
HARD_TYPES = ("collection", "forum", "listing", "product")


def word_f1(text: str, answer: str, word: re.Pattern[str] = WORD) -> float:
    """F1 on the multisets of lower-cased words. A page whose answer is empty scores 0."""
    found, wanted = (Counter(word.findall(each.lower())) for each in (text, answer))
    total = found.total() + wanted.total()
    return 2 * (found & wanted).total() / total if total else 0.0


def shingles(text: str) -> Counter[tuple[str, ...]]:
    words = WORD.findall(text)
    starts = range(max(1, len(words) - 3)) if words else ()
    return Counter(tuple(words[i : i + 4]) for i in starts)


def shingle_f1(results: Iterable[tuple[Sample, str]]) -> float:
    """F1 of the mean precision and the mean recall over 4-word shingles."""
    precisions, recalls = [], []
    for sample, text in results:
        found, wanted = shingles(text), shingles(sample.content)
        shared = (found & wanted).total()
        if found:
            precisions.append(shared / found.total())
        if wanted:
            recalls.append(shared / wanted.total())
    return harmonic_mean([fmean(precisions), fmean(recalls)])


def fold_space(text: str) -> str:
    return " ".join(text.split())


def snippet_f1(results: Iterable[tuple[Sample, str]]) -> float:
    """F1 over all snippets, found as substrings with white space folded."""
    hits = false_alarms = wanted = 0
    for sample, text in results:
        text = fold_space(text)
        hits += sum(fold_space(snippet) in text for snippet in sample.wanted)
        false_alarms += sum(fold_space(snippet) in text for snippet in sample.unwanted)
        wanted += len(sample.wanted)
    return 2 * hits / (hits + false_alarms + wanted)


def shows_price(text: str, price: str) -> bool:
    """Whether a line has a price, with the whole part of the one that its page states.

    Shops state a price in whole units or in cents, so either reading counts.
    """
    readings = {
        int(float(price)),
        *([int(price[:-2])] if price[3:].isdigit() and price.isdigit() else []),
    }
    amounts = AMOUNT.findall(THOUSANDS.sub("", text))
    return bool(PRICE.search(text)) and not readings.isdisjoint(map(int, amounts))


def keeps_price(sample: Sample, text: str) -> bool:
    return any(shows_price(line, sample.price) for line in text.splitlines())


def score(samples: Iterable[Sample], texts: Iterable[str]) -> dict[str, float]:
    """The four sets' scores, the share of products' prices that are kept, then wcxb by type."""
    results = defaultdict(list)
    for sample, text in zip(samples, texts, strict=True):
        results[sample.dataset].append((sample, text))
    by_type = defaultdict(list)
    for sample, text in results["wcxb"]:
        by_type[sample.page_type].append(word_f1(text, sample.content))
    prices = [keeps_price(sample, text) for sample, text in results["wcxb"] if sample.price]
    more = (word_f1(text, sample.content, WORD_OR_CHARACTER) for sample, text in results["more"])
    return {
        "wcxb": fmean(value for values in by_type.values() for value in values),
        "articles": shingle_f1(results["articles"]),
        "snippets": snippet_f1(results["snippets"]),
        "more": fmean(more),
        "hard types": fmean(fmean(by_type[page_type]) for page_type in HARD_TYPES),
        "prices": fmean(prices),
        **{page_type: fmean(values) for page_type, values in sorted(by_type.items())},
    }


def report(name: str, scores: dict[str, float]) -> str:
    return f"{name:<14}" + "  ".join(f"{key} {value:.3f}" for key, value in scores.items())
