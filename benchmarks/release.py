"""This code beside an earlier release, in turn, on real sites behind nginx.

    python -m benchmarks.release RELEASES_PYTHON SITE_FOLDER... [--rounds 3]

RELEASES_PYTHON is the interpreter of an environment in which that release is installed.
"""

import argparse
import statistics
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

from benchmarks.commands import crawl, features, measure
from benchmarks.servers import nginx


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("python")
    parser.add_argument("sites", nargs="+", type=Path)
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    cpu, found = defaultdict(list), {}
    with nginx(*options.sites) as served, tempfile.TemporaryDirectory() as work:
        seeds = [f"{url}index.html" for url in served.urls]
        for turn in range(options.rounds):
            for name, python in (("release", options.python), ("this code", sys.executable)):
                store = f"{work}/{name}-{turn}.db"
                for job in ("first crawl", "unchanged recrawl"):
                    cpu[job, name].append(measure([python, *crawl(store, seeds)[1:]], work).cpu)
                found[name] = features(store)
    same = sum(found["this code"].get(url) == terms for url, terms in found["release"].items())
    print(f"the same features on {same:,} of {len(found['release'] | found['this code']):,} pages")
    for job in ("first crawl", "unchanged recrawl"):
        then, now = (statistics.median(cpu[job, name]) for name in ("release", "this code"))
        print(f"{job}: {then:.1f} s of CPU then, {now:.1f} s now, {now / then:.2f} times")


if __name__ == "__main__":
    main()
