"""How well `classify` predicts, and what it costs. The stores are kept in FOLDER for next time.

types    WCXB's seven page types, in five folds that share no domain
weights  the same task for exports of some groups and weightings, with an untuned linear SVM
topics   Wikispeedia's categories from 10 positive and 20 negative labels, beside the default export
memory   100,000 generated pages, all labelled
"""

import argparse
import csv
import json
import random
import warnings
import zlib
from pathlib import Path

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import accuracy_score, f1_score
from sklearn.model_selection import StratifiedGroupKFold, cross_val_predict
from sklearn.svm import LinearSVC

from benchmarks.commands import cost_of
from benchmarks.generated_store import HOSTS, ensure_store, url_of
from benchmarks.labelled_stores import article_url, wcxb_store, wikispeedia_store
from sitevec.features import open_store
from sitevec.features.groups import DEFAULT_GROUPS
from sitevec.features.matrix.derived import DERIVED_GROUPS
from sitevec.features.matrix.weighting import Weighting

WORDS = "title,body,boilerplate,url"
GROUPS = [
    "body",
    "title,body",
    WORDS,
    f"{WORDS},link_word",
    ",".join(DEFAULT_GROUPS),
    "hyperlink,image,resource,script",
    ",".join(DERIVED_GROUPS),
]
# The defaults of `classify` were chosen on these topics and domains. The others are held out.
TUNING_TOPICS = ("birds", "chemistry", "music")


def is_tuning_domain(domain: str) -> bool:
    return zlib.crc32(domain.encode()) % 3 > 0


def types(args: argparse.Namespace) -> None:
    with open_store(wcxb_store(args.data, args.folder)) as store:
        result = store.classify("type")
    print(f"the commonest type has {result.baseline:.3f}; folds share no {result.held_out}")
    held_out = [record for record in result if not is_tuning_domain(record["domain"])]
    for name, records in (("all", result), ("held out", held_out)):
        truth, found = ([record[key] for record in records] for key in ("label", "predicted"))
        print(
            f"{name}: {len(records):,} pages, accuracy {accuracy_score(truth, found):.3f}, "
            f"macro F1 {f1_score(truth, found, average='macro'):.3f}"
        )
    for low, high in ((0, 0.5), (0.5, 0.7), (0.7, 0.9), (0.9, 1)):
        part = [record for record in result if low < record["confidence"] <= high]
        stated = np.mean([record["confidence"] for record in part])
        right = np.mean([record["label"] == record["predicted"] for record in part])
        print(
            f"confidence {low} to {high}: {len(part):,} pages, mean {stated:.2f}, right {right:.2f}"
        )


def weights(args: argparse.Namespace) -> None:
    folds = StratifiedGroupKFold(5, shuffle=True, random_state=0)
    print("accuracy", *Weighting, sep=" | ")
    with open_store(wcxb_store(args.data, args.folder)) as store:
        for groups in GROUPS:
            scores = []
            for weighting in Weighting:
                m = store.matrix(groups, weighting, min_df=2, label="type")
                domains, model = [row.domain for row in m.rows], LinearSVC(random_state=0)
                found = cross_val_predict(model, m.X, m.y, groups=domains, cv=folds)
                scores.append(f"{accuracy_score(m.y, found):.2f}")
            print(groups, *scores, sep=" | ", flush=True)


def topics(args: argparse.Namespace) -> None:
    """F1 on all other articles, of which 1% to 4% are relevant."""
    tasks = json.loads((args.data / "wikispeedia/tasks.json").read_text())
    file, means = args.folder / "labels.csv", {}
    print("topic | default export with LinearSVC | classify")
    with open_store(wikispeedia_store(args.data, args.folder)) as store:
        m = store.matrix()
        urls = np.array([row.url for row in m.rows])
        for topic, task in tasks.items():
            y, scores = np.isin(urls, list(map(article_url, task["relevant"]))), []
            for draw in range(args.draws):
                pick = random.Random(f"{topic} {draw}").sample
                known = pick([*np.flatnonzero(y)], 10) + pick([*np.flatnonzero(~y)], 20)
                _write_labels(file, zip(urls[known], y[known], strict=True))
                ours = [each["predicted"] == "True" for each in store.classify("kind", labels=file)]
                theirs = LinearSVC(random_state=0).fit(m.X[known], y[known]).predict(m.X)
                truth, *found = (np.delete(each, known) for each in (y, theirs, ours))
                scores.append([f1_score(truth, each) for each in found])
            means[topic] = np.mean(scores, axis=0)
            print(topic, *means[topic].round(3), sep=" | ", flush=True)
    held_out = [topic for topic in tasks if topic not in TUNING_TOPICS]
    for name, chosen in (("all", tasks), ("held out", held_out)):
        print(name, *np.mean([means[topic] for topic in chosen], axis=0).round(3), sep=" | ")


def memory(args: argparse.Namespace, pages: int = 100_000) -> None:
    store = ensure_store(args.folder / "vectors", pages, "benchmarks.generated_vectors")
    file, output = args.folder / "labels.csv", args.folder / "predictions.jsonl"
    _write_labels(file, ((url_of(page), page % HOSTS % 3) for page in range(pages)))
    options = ["--store", store, "--labels", file, "--label", "kind", "-o", output]
    print(f"{pages:,} pages in three classes: {cost_of('classify', *options)}")


def _write_labels(path: Path, rows) -> None:
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([("url", "kind"), *rows])


def main() -> None:
    # A child's peak memory starts from that of its parent, so `memory` comes first.
    parts = {part.__name__: part for part in (memory, types, weights, topics)}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", choices=parts)
    parser.add_argument("--draws", type=int, default=3, help="sets of labels for each topic")
    args = parser.parse_args()
    warnings.simplefilter("ignore", ConvergenceWarning)
    for name in [args.only] if args.only else parts:
        parts[name](args)


if __name__ == "__main__":
    main()
