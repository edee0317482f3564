"""Time and peak memory of `report`, `duplicates` and `similar` on a generated store.

The store is kept in FOLDER for next time.
"""

import argparse
from pathlib import Path

from benchmarks.commands import cost_of
from benchmarks.generated_store import ensure_store


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--pages", type=int, default=100_000)
    args = parser.parse_args()
    store, report = ensure_store(args.folder, args.pages), args.folder / "report.html"
    cost = cost_of("report", report, "--store", store)
    print(f"report: {cost}; the file has {report.stat().st_size / 1e6:.1f} MB")
    print("duplicates:", cost_of("duplicates", "--store", store))
    print("similar:", cost_of("similar", "http://127.1.0.1/articles/0.html", "--store", store))


if __name__ == "__main__":
    main()
