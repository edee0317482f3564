"""sitevec beside its earlier releases and the usual stacks, in turn, on real sites behind nginx.

python -m benchmarks.speed SITE_FOLDER... [--release NAME=PYTHON]... [--rounds 3] [--only JOB...]

PYTHON is the interpreter of an environment in which that release is installed. Each figure is the
median of the rounds, with start-up from cached bytecode. The stacks are slow, so they run once.
"This code's share" is its CPU time over that row's.
The job `together` runs the releases at the same time on one core, so that a drift in the machine's
speed meets them alike. It is the one to tell a gap of a few percent.
The job `hosts` is `benchmarks.timing` at 1,000 hosts, for each release.
"""

import argparse
import asyncio
import os
import shutil
import statistics
import sys
import tempfile
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from benchmarks import timing
from benchmarks.commands import Cost, cache_bytecode, crawl, features, measure
from benchmarks.servers import free_port, nginx

THIS, FIRST = "this code", "First crawl"
_TOKEN = '<meta name="csrf-token" content="$request_id">'
_NO_304 = "etag off; if_modified_since off;"
# Each with its title, and what nginx does in it.
RECRAWLS = {
    "304": ("Recrawl with 304s", ""),
    "200": ("Recrawl without validators", _NO_304),
    "token": ("Recrawl with new tokens", f"{_NO_304} sub_filter </head> '{_TOKEN}</head>';"),
    "edit": ("Recrawl of edited pages", f"{_NO_304} sub_filter <p> '<p>Otters were seen here. ';"),
}
STACKS = "trafilatura", "resiliparse"
JOBS = *RECRAWLS, "workers", "floor", *STACKS, "together", "hosts"
USUAL_JOBS = [job for job in JOBS if job not in ("token", "edit")]


class Contest:
    def __init__(self, sites: list[Path], pythons: dict[str, str], work: str) -> None:
        self._sites, self._pythons, self._work = sites, pythons, work
        self._port = free_port()
        self._features: dict[str, str] = {}
        self._costs: dict[str, dict[str, list[Cost]]] = defaultdict(lambda: defaultdict(list))
        self._shares: dict[tuple[str, str], list[float]] = defaultdict(list)

    def _crawl(self, name: str, store: str, *words: str, directives: str = "") -> Cost:
        with nginx(*self._sites, port=self._port, directives=directives) as served:
            seeds, python = [f"{url}index.html" for url in served.urls], self._pythons[name]
            return measure(crawl(self._store(name, store), seeds, *words, python=python))

    def _crawl_together(self, title: str, store: str, directives: str = "") -> None:
        one_core = ["taskset", "-c", str(min(os.sched_getaffinity(0)))]
        with nginx(*self._sites, port=self._port, directives=directives) as served:
            seeds = [f"{url}index.html" for url in served.urls]
            commands = [
                [*one_core, *crawl(self._store(name, store), seeds, python=python)]
                for name, python in self._pythons.items()
            ]
            with ThreadPoolExecutor(len(commands)) as pool:
                costs = dict(zip(self._pythons, pool.map(measure, commands), strict=True))
        own = costs.pop(THIS)
        for name, cost in costs.items():
            self._shares[title, name].append(own.cpu / cost.cpu)

    def _store(self, name: str, store: str) -> str:
        return f"{self._work}/{name} {store}.db"

    def _stack(self, name: str, urls: list[str] | None = None) -> Cost:
        with nginx(*self._sites, port=self._port) as served:
            listed = Path(self._work, "urls")
            listed.write_text("\n".join(urls or [f"{url}index.html" for url in served.urls]))
            return measure([sys.executable, "-m", "benchmarks.stacks", name, listed])

    def warm_up(self) -> None:
        """Compile what a first crawl, a recrawl and the stacks import."""
        for name in 2 * list(self._pythons):
            self._crawl(name, "warm", "-a", "max_pages=50")
        modules = "trafilatura, sklearn.feature_extraction.text, benchmarks.stacks"
        measure([sys.executable, "-c", f"import {modules}"])
        self._stack("floor")

    def play_round(self, number: int, jobs: list[str]) -> None:
        store, costs = str(number), self._costs
        for name in self._pythons:
            costs[FIRST][name].append(self._crawl(name, store))
        if number == 0:
            self._compare_features(store)
        for job, (title, directives) in RECRAWLS.items():
            for name in self._pythons if job in jobs else ():
                if job == "token":  # The stored pages must have tokens too.
                    self._crawl(name, store, directives=directives)
                costs[title][name].append(self._crawl(name, store, directives=directives))
        if "together" in jobs:
            self._crawl_together(FIRST, together := f"{store} together")
            for title, directives in RECRAWLS["304"], RECRAWLS["200"]:
                self._crawl_together(title, together, directives)
        if "workers" in jobs:
            cost = self._crawl(THIS, shared := f"{store} shared", "-a", "workers=2")
            assert features(self._store(THIS, shared)) == self._features
            costs[f"{FIRST}, `workers=2`"][THIS].append(cost)
        if "floor" in jobs:
            costs["Only fetching"]["Scrapy"].append(self._stack("floor", list(self._features)))
        if "floor" in jobs and "304" in jobs:
            cost = self._stack("bare", list(self._features))
            assert int(cost.output.split()[-1]) == len(self._features), cost.output
            costs[RECRAWLS["304"][0]]["Scrapy with no components"].append(cost)
        for stack in STACKS if number == 0 else ():
            if stack in jobs:
                costs[FIRST][f"Scrapy and {stack}"].append(cost := self._stack(stack))
                print(f"Scrapy and {stack} read {int(cost.output.split()[-1]):,} pages")

    def _compare_features(self, store: str) -> None:
        own = self._features = features(self._store(THIS, store))
        print(f"{len(own):,} pages")
        for name in self._pythons.keys() - {THIS}:
            # Opening a store upgrades it, and its own release must go on with it.
            theirs = features(shutil.copy(self._store(name, store), self._store(name, "copy")))
            same = sum(own.get(url) == terms for url, terms in theirs.items())
            print(f"The features of {name} on {same:,} of {len(own | theirs):,} pages")

    def print_table(self) -> None:
        print("\n| Job | By | Pages/s | CPU s | CPU ms a page | This code's share | Peak MB |")
        print("|---" * 7 + "|")
        pages = len(self._features)
        for title, contenders in self._costs.items():
            own = statistics.median(c.cpu for c in contenders.get(THIS) or self._costs[FIRST][THIS])
            for name, costs in contenders.items():
                cpu = statistics.median(cost.cpu for cost in costs)
                rate = pages / statistics.median(cost.seconds for cost in costs)
                peak = max(cost.megabytes for cost in costs)
                figures = f"{cpu:.2f} | {1000 * cpu / pages:.2f} | {own / cpu:.2f} | {peak:.0f}"
                print(f"| {title} | {name} | {rate:.0f} | {figures} |")
        if self._shares:
            print("\n| Together on one core | Beside | This code's share | Least | Most |")
            print("|---" * 5 + "|")
        for (title, name), shares in self._shares.items():
            figures = statistics.median(shares), min(shares), max(shares)
            print(f"| {title} | {name} |", *(f"{each:.2f} |" for each in figures))


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("sites", nargs="+", type=Path)
    parser.add_argument("--release", action="append", default=[], metavar="NAME=PYTHON")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--only", nargs="*", choices=JOBS, default=USUAL_JOBS)
    options = parser.parse_args()
    releases = (each.split("=", 1) for each in options.release)
    pythons = {THIS: sys.executable}
    pythons |= {f"release {name}": str(Path(path).absolute()) for name, path in releases}
    with tempfile.TemporaryDirectory() as work:
        cache_bytecode(work)
        contest = Contest(options.sites, pythons, work)
        contest.warm_up()
        for number in range(options.rounds):
            contest.play_round(number, options.only)
        contest.print_table()
        if "hosts" in options.only:
            timing.begin_table()
            for name, python in pythons.items():
                row = asyncio.run(timing.measure("plain", 1000, 20, python=python))
                print(f"| 1000 | {name} | {row} |")


if __name__ == "__main__":
    main()
