"""sitevec beside the usual stacks, in turn, on real sites behind nginx. Start-up is included.

python -m benchmarks.speed POSTGRESQL_MANUAL DJANGO_MANUAL [--rounds 3] [--only NAME,NAME]
"""

import argparse
import statistics
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

from benchmarks.commands import crawl, features, measure
from benchmarks.servers import nginx

CONTENDERS = ("sitevec", "sitevec-2-workers", "floor", "resiliparse", "trafilatura")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sites", nargs="+", type=Path)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--only", type=lambda names: names.split(","), default=CONTENDERS)
    options = parser.parse_args()
    results = defaultdict(list)
    with nginx(*options.sites) as served, tempfile.TemporaryDirectory() as work:
        seeds, urls = [f"{url}index.html" for url in served.urls], Path(work, "urls")
        measure(crawl(f"{work}/warm.db", seeds))
        expected = features(f"{work}/warm.db")
        urls.write_text("\n".join(expected))
        for turn in range(options.rounds):
            for name in options.only:
                if name.startswith("sitevec"):
                    store, workers = f"{work}/{name}-{turn}.db", 2 if "2" in name else 1
                    cost = measure(crawl(store, seeds, "-a", f"workers={workers}"))
                    assert features(store) == expected
                    results[name].append((len(expected), cost))
                else:
                    places = [urls] if name == "floor" else seeds
                    cost = measure([sys.executable, "-m", "benchmarks.stacks", name, *places])
                    results[name].append((int(cost.output.split()[-1]), cost))
    print("| | Pages | Pages a second | CPU ms a page | Peak MB |\n|---|---|---|---|---|")
    for name, runs in results.items():
        rate = statistics.median(pages / cost.seconds for pages, cost in runs)
        cpu = statistics.median(1000 * cost.cpu / pages for pages, cost in runs)
        peak = max(cost.megabytes for _, cost in runs)
        print(f"| {name} | {runs[0][0]:,} | {rate:.0f} | {cpu:.1f} | {peak:.0f} |")


if __name__ == "__main__":
    main()
