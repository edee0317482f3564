"""Time and peak memory of `report`, `duplicates` and `similar` on a generated store.

The store is kept in FOLDER for next time. With --seeds, a copy of it gets a list of that many
lines, and only `report` is run.
"""

import argparse
import shutil
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from benchmarks.commands import cost_of
from benchmarks.generated_store import ensure_store, url_of
from sitevec.features.store.origins import SeedLine, record_lines
from sitevec.features.upgrades.opening import open_database


def with_list(store: Path, count: int) -> Path:
    """Each line has a name of its own, and one of 40 sectors."""
    copy = Path(shutil.copy(store, store.with_name("with-list.db")))
    lines = [
        SeedLine(n + 2, url, url, False, {"name": f"Company {n} Ltd", "sector": f"Sector {n % 40}"})
        for n, url in enumerate(map(url_of, range(count)))
    ]
    with open_database(copy, write=True) as db, db.writing():
        record_lines(db, 1, lines)
    return copy


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--pages", type=int, default=100_000)
    parser.add_argument("--seeds", type=int, default=0)
    args = parser.parse_args()
    store, report = ensure_store(args.folder, args.pages), args.folder / "report.html"
    if args.seeds:
        # In a process of its own: a child's peak memory starts from that of its parent.
        with ProcessPoolExecutor(1) as pool:
            store = pool.submit(with_list, store, args.seeds).result()
    cost = cost_of("report", report, "--store", store)
    print(f"report: {cost}; the file has {report.stat().st_size / 1e6:.1f} MB")
    if args.seeds:
        return
    print("duplicates:", cost_of("duplicates", "--store", store))
    print("similar:", cost_of("similar", "http://127.1.0.1/articles/0.html", "--store", store))


if __name__ == "__main__":
    main()
