"""The size of a store over 30 runs on 61 unedited pages whose noise differs on every visit.

python -m benchmarks.changes.growth POSTGRESQL_MANUAL
"""

import sys
import tempfile
from pathlib import Path
from random import Random

from benchmarks.changes.storing import store_run
from sitevec.features.store.changes import change_counts
from sitevec.features.store.compression import compress
from sitevec.features.store.history import Part, read_all
from sitevec.features.store.pages import Change
from sitevec.features.upgrades.opening import open_database

PAGES, RUNS = 61, 30


def with_noise(html: str, names: list[str], run: int, random: Random) -> str:
    items = "".join(f'<li><a href="{name}">Read {name}</a>' for name in random.sample(names, 5))
    noise = (
        f"<p>Updated {run + 2} days ago</p><aside><h3>Most read</h3><ul>{items}</ul>"
        f'<a href="https://ads.example/{random.randrange(20)}">Offer of the day</a></aside>'
        f'<script src="/app.js?v={run}"></script><input type=hidden value={random.random()}>'
    )
    return html.replace("</body>", f"{noise}</body>")


def main(manual: str) -> None:
    random = Random(0)
    paths = random.sample(sorted(Path(manual).glob("*.html")), PAGES)
    names, sizes = [path.name for path in paths], []
    with tempfile.TemporaryDirectory() as folder:
        store = Path(folder, "sitevec.db")
        for run in range(RUNS):
            pages = {
                f"http://site.test/{path.name}": with_noise(path.read_text(), names, run, random)
                for path in paths
            }
            with open_database(store, create=True) as db:
                store_run(db, pages)
                listed = sum(counts[Change.CHANGED] for counts in change_counts(db).values())
            sizes.append(store.stat().st_size)
        with open_database(store) as db, db.reading():
            whole = sum(
                len(blob if part is Part.VECTOR else compress(blob))
                for part in Part
                for blob in read_all(db, part)
            )
    print(
        f"After 1, 2 and {RUNS} runs: {sizes[0] / 1e6:.2f}, {sizes[1] / 1e6:.2f} and"
        f" {sizes[-1] / 1e6:.2f} MB, or {(sizes[-1] - sizes[1]) / (RUNS - 2) / PAGES:.0f} bytes a"
        f" page and run. {listed} changes were listed."
        f" Stored whole, the versions alone would take {whole / 1e6:.1f} MB."
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
