"""CPU time and peak memory of `export` on generated stores, which are kept in FOLDER for next time.

Options that this does not know, such as `--format parquet`, are passed on to `export`.
"""

import argparse
import json
import shutil
from pathlib import Path

from benchmarks.commands import SITEVEC, measure
from benchmarks.generated_store import ensure_store


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--pages", default="100000,1000000", help="the stores' sizes")
    args, options = parser.parse_known_args()
    out, first = args.folder / "out", None
    for pages in map(int, args.pages.split(",")):
        store = ensure_store(args.folder / "vectors", pages, "benchmarks.generated_vectors")
        cost = measure([*SITEVEC, "export", out, "--store", store, *options])
        manifest = json.loads((out / "manifest.json").read_text())
        written = sum(file.stat().st_size for file in out.iterdir())
        shutil.rmtree(out)
        first = first or cost
        print(
            f"{pages:,} pages, {' '.join(options) or 'no options'}: {manifest['shape'][0]:,} rows, "
            f"{manifest['shape'][1]:,} columns, {manifest['nonzeros']:,} cells, "
            f"{written / 1e6:,.0f} MB of files; {cost.megabytes:.0f} MB of memory, "
            f"{cost.seconds:.0f} s, {cost.cpu:.1f} s of CPU "
            f"({cost.cpu / first.cpu:.1f} times the first)",
            flush=True,
        )


if __name__ == "__main__":
    main()
