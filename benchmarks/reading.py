"""CPU time and peak memory of the commands that read a large generated store back.

python -m benchmarks.reading FOLDER [PAGES]
"""

import shutil
import sqlite3
import sys
from contextlib import closing
from pathlib import Path

from benchmarks.commands import SITEVEC, measure
from benchmarks.generated_store import ensure_store

COMMANDS = (
    "pages -o out.jsonl",
    "pages -o out.csv",
    "pages -o out.parquet",
    "pages --unique -o out.jsonl",
    "urls --failed -o out.jsonl",
    "urls --failed --match /200.html -o out.jsonl",  # one failure on each host
    "links -o out.parquet",
    "search e ebd kmo",  # a word of nearly every page, of some, and of few
    "search e ebd kmo --match /1",
)
_INDEX_BYTES = """
SELECT sum(pgsize) FROM dbstat JOIN sqlite_master USING (name)
WHERE tbl_name IN ('segments', 'posting_blocks') OR name = 'versions_by_end'"""


def main(folder: Path, pages: int) -> None:
    store = ensure_store(folder, pages)

    def report(line: str, store: Path) -> None:
        cost = measure([*SITEVEC, *line.split(), "--store", store.name], folder)
        print(f"{store.name}, {line}: {cost.cpu:.2f} s of CPU, {cost.megabytes:.0f} MB", flush=True)

    report("search e ebd kmo", ensure_store(folder, 100))  # about the time to start
    for line in COMMANDS:
        report(line, store)
    with closing(sqlite3.connect(store)) as db:
        (size,) = db.execute(_INDEX_BYTES).fetchone()
    print(f"The index of search adds {size / (store.stat().st_size - size):.1%} to the store")
    copy = Path(shutil.copy(store, folder / "copy.db"))
    report(r"remove --match //127\.1\.0\.1/ --yes", copy)
    for file in (*folder.glob("copy.db*"), *folder.glob("out.*")):
        file.unlink()


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]) if len(sys.argv) > 2 else 100_000)
