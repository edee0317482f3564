"""Harvest rates of real focused crawls with default settings, beside breadth-first ones.

Usage: python -m benchmarks.focus WIKISPEEDIA TOPIC_WEB [--sites SITES] [--plot FILE.png] [--quick]
                                  [--examples-only] [--workers N]

TOPIC_WEB is what topic_web.py wrote. focus_tasks.py credits the data.
"""

import argparse
import tempfile
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote, unquote

import numpy as np

from benchmarks import commands, focus_tasks
from benchmarks.focus_tasks import Task
from benchmarks.servers import nginx
from sitevec.features.upgrades.opening import open_database
from tests.support.postgres import Cluster, find_programs


@dataclass(frozen=True)
class Result:
    task: Task
    relevant: np.ndarray  # for each page, in the order of fetching
    relevance: np.ndarray  # the crawl's own estimate
    cpu_seconds: float

    @property
    def harvest(self) -> float:
        return self.relevant.sum() / len(self.task.relevant)

    @property
    def finds(self) -> float:
        """The harvest rate of the pages that the crawl chose itself."""
        given = len(self.task.relevant.intersection(self.task.seeds))
        return (self.relevant.sum() - given) / (len(self.task.relevant) - len(self.task.seeds))


def crawl(task: Task, *, focused: bool, store: str = "", workers: int = 1) -> Result:
    with nginx(task.site) as served, tempfile.TemporaryDirectory() as folder:
        root, store = served.urls[0], store or f"{folder}/sitevec.db"
        seeds = [root + quote(seed) for seed in task.seeds]
        options = [
            "-L",
            "ERROR",
            "-a",
            f"max_pages={len(task.relevant)}",
            "-a",
            f"workers={workers}",
        ]
        options += ["-a", f"topic={task.topic}"] if focused and task.topic else []
        if task.by_examples:
            unwanted = " ".join(root + quote(path) for path in task.counterexamples)
            options += ["-a", f"examples={' '.join(seeds)}", "-a", f"counterexamples={unwanted}"]
        spent = commands.measure(commands.crawl(store, seeds, *options), folder).cpu
        with open_database(store) as db:
            pages = db.rows(
                "SELECT url, relevance FROM versions LEFT JOIN ratings USING (page)"
                " ORDER BY versions.id"
            )
    relevant = [unquote(url.removeprefix(root)) in task.relevant for url, _ in pages]
    return Result(task, np.array(relevant), np.array([score or 0 for _, score in pages]), spent)


def measure(title: str, tasks: list[Task]) -> tuple[list[Result], list[Result]]:
    print(f"\n| {title} | Breadth-first | Focused | Its own estimate | Pages judged right |")
    print("|---|---|---|---|---|")
    plain, focused = [], []
    for name in dict.fromkeys(task.name for task in tasks):
        group = [task for task in tasks if task.name == name]
        plain += [crawl(task, focused=False) for task in group]
        focused += [crawl(task, focused=True) for task in group]
        print_row(name, plain[-len(group) :], focused[-len(group) :])
    print_row(f"mean of {len(tasks)}", plain, focused)
    extra = sum(each.cpu_seconds for each in focused) - sum(each.cpu_seconds for each in plain)
    pages = sum(len(each.relevant) for each in focused)
    print(f"\nFocus took {1000 * extra / pages:.1f} ms more CPU a page.")
    return plain, focused


def print_row(name: str, plain: list[Result], focused: list[Result]) -> None:
    columns = [
        [each.harvest for each in plain],
        [each.harvest for each in focused],
        [each.relevance.mean() for each in focused],
        [((each.relevance >= 0.5) == each.relevant).mean() for each in focused],
    ]
    print(f"| {name} |", *(f"{np.mean(column):.3f} |" for column in columns), flush=True)


def measure_examples(tasks: list[Task]) -> None:
    """Words and three seeds, beside eight examples and fifteen counter-examples of either kind."""
    print("\n| Given | Harvest | Without those | Estimate | Error, mean | worst | Judged right |")
    print("|---|---|---|---|---|---|---|")
    for title, varied in {
        "words": tasks,
        "examples, any others": [focus_tasks.with_examples(task, near=False) for task in tasks],
        "examples, linked others": [focus_tasks.with_examples(task, near=True) for task in tasks],
    }.items():
        results = [crawl(task, focused=True) for task in varied]
        errors = [abs(each.relevance.mean() - each.harvest) for each in results]
        chosen = [(r.relevance >= 0.5, r.relevant, len(r.task.seeds)) for r in results]
        columns = [
            [each.harvest for each in results],
            [each.finds for each in results],
            [each.relevance.mean() for each in results],
            errors,
            max(errors),
            [(judged == truth)[given:].mean() for judged, truth, given in chosen],
        ]
        print(f"| {title} |", *(f"{np.mean(column):.3f} |" for column in columns), flush=True)


def measure_workers(tasks: list[Task], workers: int) -> None:
    with closing(Cluster(find_programs())) as cluster:
        stores = ((task, cluster.new_database()) for task in tasks)
        results = [crawl(task, focused=True, store=url, workers=workers) for task, url in stores]
    print(f"{workers} workers on PostgreSQL: {np.mean([each.harvest for each in results]):.3f}")


def plot(plain: list[Result], focused: list[Result], file: Path) -> None:
    from matplotlib.figure import Figure

    names = list(dict.fromkeys(each.task.name for each in focused))
    figure = Figure(figsize=(9, 5), layout="constrained")
    for name, axes in zip(names, figure.subplots(2, 3, sharey=True).flat, strict=True):
        for label, results, colour in ("focused", focused, "C0"), ("breadth-first", plain, "C7"):
            found = np.array([r.relevant.cumsum() for r in results if r.task.name == name])
            fetched = np.arange(1, found.shape[1] + 1)
            rates = found / fetched
            axes.plot(fetched, rates.mean(axis=0), color=colour, label=label)
            axes.fill_between(fetched, rates.min(0), rates.max(0), color=colour, alpha=0.2, lw=0)
        axes.set(title=name, xlim=(0, None), ylim=(0, 1.02))
        axes.spines[["top", "right"]].set_visible(False)
    figure.axes[-1].legend(frameon=False, loc="lower left")
    figure.supxlabel("pages fetched")
    figure.supylabel("harvest rate so far")
    figure.savefig(file, dpi=100)


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("wikispeedia", type=Path)
    parser.add_argument("topic_web", type=Path)
    parser.add_argument("--sites", type=Path, help="also crawl the handbook in this folder")
    parser.add_argument("--plot", type=Path)
    parser.add_argument("--quick", action="store_true", help="stop after the first table")
    parser.add_argument("--examples-only", action="store_true", help="only the table of examples")
    parser.add_argument("--workers", type=int, help="only the mean with so many, on PostgreSQL")
    options = parser.parse_args()
    tasks = list(
        focus_tasks.wikispeedia_tasks(options.wikispeedia / "tasks.json", options.topic_web)
    )
    if options.workers:
        measure_workers(tasks, options.workers)
        return
    if options.examples_only:
        measure_examples(tasks)
        return
    results = measure("Topic", tasks)
    if options.plot:
        plot(*results, options.plot)
    if options.quick:
        return
    measure_examples(tasks)
    further = focus_tasks.wikispeedia_tasks(focus_tasks.FURTHER_TOPICS, options.topic_web)
    measure("Further topic", [task for task in further if task.name in focus_tasks.UNSEEN_TOPICS])
    if options.sites:
        measure("Handbook", list(focus_tasks.handbook_tasks(options.sites)))


if __name__ == "__main__":
    main()
