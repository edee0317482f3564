"""Time and peak memory of `export` on a generated store, which is kept in FOLDER for next time."""

import argparse
import json
from pathlib import Path

from benchmarks.commands import cost_of
from benchmarks.generated_store import ensure_store

CASES = [[], ["--groups", "title"], ["--weighting", "balanced"]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--pages", type=int, default=200_000)
    args = parser.parse_args()
    store, out = ensure_store(args.folder, args.pages), args.folder / "out"
    for options in CASES:
        cost = cost_of("export", out, "--store", store, *options)
        manifest = json.loads((out / "manifest.json").read_text())
        cell_bytes = 8 if manifest["options"]["weighting"] == "binary" else 12
        matrix = manifest["nonzeros"] * cell_bytes / 1e6
        print(
            f"{' '.join(options) or 'default'}: {cost}; "
            f"the matrix takes {matrix:.0f} MB, so the limit is {2 * matrix + 300:.0f} MB",
            flush=True,
        )


if __name__ == "__main__":
    main()
