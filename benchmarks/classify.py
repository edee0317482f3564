"""Which groups and weighting classify best: the seven page types of WCXB, on unseen domains.

A linear SVM with scikit-learn's defaults, and five folds that share no registered domain.
The store is kept in FOLDER for next time.
"""

import argparse
import warnings
from pathlib import Path

from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import accuracy_score, f1_score
from sklearn.model_selection import StratifiedGroupKFold, cross_val_predict
from sklearn.svm import LinearSVC

from benchmarks.noise.datasets import wcxb
from sitevec.features import open_store
from sitevec.features.base.urls import absolute
from sitevec.features.changes.recording import page_record
from sitevec.features.extraction import Extraction, parse_page
from sitevec.features.extraction.recipe import Recipe
from sitevec.features.groups import DEFAULT_GROUPS
from sitevec.features.matrix.weighting import Weighting
from sitevec.features.store.origins import record_origins, record_seeds
from sitevec.features.store.pages import Download, PageWriter
from sitevec.features.store.runs import RunState, adopt_recipe, end_run, new_run
from sitevec.features.upgrades.opening import open_database

GROUPS = {
    "body": ["body"],
    "title,body": ["title", "body"],
    "title,body,boilerplate": ["title", "body", "boilerplate"],
    "title,body,boilerplate,url": ["title", "body", "boilerplate", "url"],
    "the default nine": DEFAULT_GROUPS,
    "all ten": [*DEFAULT_GROUPS, "boilerplate"],
}


def fill(store: Path, data: Path) -> None:
    """As if each page had been a seed, with its type in a column beside it."""
    with open_database(store, create=True) as db, db.writing():
        adopt_recipe(db, Recipe())
        run = new_run(db, "site")
        writer = PageWriter(db, run)
        for sample in wcxb(data):
            url = absolute(sample.url)
            extraction = Extraction(parse_page(sample.html, url), Recipe())
            download = Download(url, sample.html, "text/html", 0)
            record = page_record(download, extraction, extraction.run(), [], keep_html=False)
            writer.save([record])
            record_seeds(db, run, {url: {"type": sample.page_type}})
            record_origins(db, run, {record.key: record.key})
        end_run(db, run, RunState.FINISHED)


def scores(store: Path, groups: list[str], weighting: str) -> str:
    with open_store(store) as opened:
        m = opened.matrix(groups, weighting, min_df=2, label="type")
    folds = StratifiedGroupKFold(5, shuffle=True, random_state=0)
    domains = [row["domain"] for row in m.rows]
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        found = cross_val_predict(LinearSVC(random_state=0), m.X, m.y, groups=domains, cv=folds)
    return f"{accuracy_score(m.y, found):.2f} / {f1_score(m.y, found, average='macro'):.2f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("folder", type=Path)
    args = parser.parse_args()
    store = args.folder / "wcxb.db"
    if not store.exists():
        args.folder.mkdir(parents=True, exist_ok=True)
        fill(store, args.data)
    with open_store(store) as opened:
        m = opened.matrix(["title"], label="type")
    largest = max(map(list(m.y).count, set(m.y))) / len(m.y)
    domains = len({row["domain"] for row in m.rows})
    print(f"{len(m.y):,} pages of {domains:,} domains; the largest class is {largest:.2f} of them")
    print("accuracy / macro F1", *Weighting, sep=" | ")
    for name, groups in GROUPS.items():
        print(name, *(scores(store, groups, each) for each in Weighting), sep=" | ", flush=True)


if __name__ == "__main__":
    main()
