"""`classify`: a prediction for each row, and how far the predictions can be trusted."""

import logging
import warnings
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sitevec.features.base.errors import InputError, import_extra
from sitevec.features.matrix.assembly import Assembly, assemble_units
from sitevec.features.matrix.options import Options
from sitevec.features.matrix.target import cell_of, check_label, classes_of
from sitevec.features.matrix.units import choose_units
from sitevec.features.matrix.weighting import Weighting
from sitevec.features.selection import select
from sitevec.features.store.database import Database

logger = logging.getLogger(__name__)

_TERMS = 8


class Classification(list[dict[str, Any]]):
    """A record for each row. The scores are those of the labelled rows, out of fold."""

    accuracy: float
    baseline: float  # the share of the commonest class
    folds: int
    held_out: str  # what no two folds share: "domain", "seed" or "row"
    confusion: dict[str, dict[str, int]]  # rows by label, then by prediction
    terms: dict[str, list[str]]  # for each class, as `group:term`


def classify(db: Database, **given: Any) -> Classification:
    """It takes the options of a matrix."""
    import_extra("sklearn", "sklearn", "classify")
    from sitevec.features.labels.model import GROUP_WEIGHTS, cross_fit, features_of

    defaults: dict[str, Any] = {"groups": GROUP_WEIGHTS, "weighting": Weighting.UNIT, "min_df": 2}
    options = Options.parse(**defaults | {k: v for k, v in given.items() if v is not None})
    if options.label is None:
        raise InputError("classify needs a label: the heading of the column to predict")
    result = Classification()
    with select(db, options.selection, on_disk=True) as snapshot:
        chosen, unit = choose_units(snapshot, options.by, options.labels), options.by or "page"
        check_label(chosen.origins(), options.label, chosen.snapshot.origins, unit)
        labels = [cell_of(origin, options.label) for origin in chosen.origins()]
        sizes = Counter(filter(None, labels))
        _check_sizes(sizes, options.label, unit)
        classes = classes_of(sizes)
        numbers = {name: number for number, name in enumerate(classes)}
        for row, label in zip(chosen.rows(), labels, strict=True):
            result.append(row | {"label": label or None})
        labelled = [record for record in result if record["label"]]
        result.held_out, sites = _sites(labelled)
        assembly = assemble_units(chosen, replace(options, weighting=Weighting.COUNT, label=None))
        y = np.array([numbers.get(label, -1) for label in labels])
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "The least populated class")
            fit = cross_fit(features_of(assembly, options.weighting, len(labelled)), y, sites)
        terms = (list(_telling(assembly, each)) for each in fit.coefficients)
        result.terms = dict(zip(classes, terms, strict=True))
    for record, each in zip(result, fit.probabilities, strict=True):
        record.update(predicted=classes[each.argmax()], confidence=round(float(each.max()), 4))
    pairs = Counter((record["label"], record["predicted"]) for record in labelled)
    result.confusion = {label: {name: pairs[label, name] for name in classes} for label in classes}
    result.accuracy = sum(pairs[name, name] for name in classes) / len(labelled)
    result.baseline, result.folds = max(sizes.values()) / len(labelled), fit.folds
    return result


def _check_sizes(sizes: Counter[str], heading: str, unit: str) -> None:
    if len(sizes) == 1:
        raise InputError(f"every {heading!r} is {min(sizes)!r}: two classes are needed")
    lone = [name for name, size in sizes.items() if size == 1]
    named = ", ".join(map(repr, lone[:5])) + ", …" * (len(lone) > 5)
    if len(sizes) - len(lone) < 2:
        needed = f"two classes need at least two {unit}s each"
        raise InputError(f"too few labels under {heading!r}: {needed}, and there is one of {named}")
    if lone:
        logger.warning("a class with one %s is hardly ever predicted: %s", unit, named)


def _sites(rows: Sequence[dict[str, Any]]) -> tuple[str, list[str]]:
    """What folds can keep apart, and each row's. A class is only scored if two of them have it."""
    domains = [row["domain"] for row in rows]
    seeds = [row["seed"] or row["domain"] for row in rows]
    # A domain with most of the rows is taken for a shared host, whose seeds are its sites.
    ((largest, size),) = Counter(domains).most_common(1)
    shared = largest if size > len(rows) / 2 else None
    mixed = [seed if name == shared else name for name, seed in zip(domains, seeds, strict=True)]
    for sites in (mixed, seeds):
        pairs = {(row["label"], site) for row, site in zip(rows, sites, strict=True)}
        if sum(count > 1 for count in Counter(label for label, _ in pairs).values()) > 1:
            whole = len(set(zip(domains, sites, strict=True))) == len(set(domains))
            return "domain" if whole else "seed", sites
    logger.warning("the labels are of too few sites to hold any out: expect less on other sites")
    return "row", list(map(str, range(len(rows))))


def _telling(assembly: Assembly, coefficients: NDArray[np.float32]) -> Iterator[str]:
    counts, of_terms = assembly.counts, coefficients[: assembly.columns.width]
    best = np.argsort(-of_terms, kind="stable")[:_TERMS]
    for term in assembly.columns.terms[best[of_terms[best] > 0]].tolist():
        yield f"{counts.groups[counts.term_groups[term]]}:{counts.texts([term])[0]}"
