"""Recrawl a copy of a real site: unchanged, and then with some pages edited.

python -m benchmarks.recrawl POSTGRESQL_MANUAL
"""

import json
import os
import random
import shutil
import sys
import tempfile
from pathlib import Path

from benchmarks.commands import SITEVEC, crawl, features, measure
from benchmarks.servers import nginx


def edit_site(site: Path) -> tuple[dict[str, str], str]:
    """Returns the real changes by file name, and the name of a page that was only touched."""
    pages = sorted(path for path in site.glob("*.html") if path.read_bytes().count(b"<p>") > 8)
    *edited, deleted, touched = random.Random(0).sample(pages, 7)
    for path in edited:
        path.write_bytes(path.read_bytes().replace(b"<p>", b"<p>Otters were seen here. ", 5))
    link = b'<a href="added.html">More</a></body>'
    edited[0].write_bytes(edited[0].read_bytes().replace(b"</body>", link))
    (site / "added.html").write_text("<title>Added</title><p>A page about herons.</p>")
    deleted.unlink()
    os.utime(touched)
    changes = {path.name: "changed" for path in edited}
    return changes | {"added.html": "added", deleted.name: "removed"}, touched.name


def columns(store: Path, out: Path) -> list[tuple[int, str, str]]:
    measure([*SITEVEC, "export", out, "--store", store])
    lines = map(json.loads, (out / "columns.jsonl").read_text().splitlines())
    return [(column["id"], column["group"], column["term"]) for column in lines]


def main(original: str) -> None:
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        site, store = shutil.copytree(original, work / "site"), work / "watch.db"
        with nginx(site) as served:
            seeds = [f"{served.urls[0]}index.html"]
            first, again = measure(crawl(store, seeds)), measure(crawl(store, seeds))
            old = columns(store, work / "old")
            real, touched = edit_site(site)
            before = len(served.requests())
            measure(crawl(store, seeds))
            downloaded = {
                path[1:] for _, status, path in served.requests()[before:] if status == 200
            }
            measure(crawl(work / "fresh.db", seeds))
        listed = measure([*SITEVEC, "changes", "--json", "--store", store]).output.splitlines()
        changes = {row["url"].rpartition("/")[2]: row["change"] for row in map(json.loads, listed)}
        assert changes == real, changes
        assert downloaded == {name for name in real if real[name] != "removed"} | {touched}
        assert columns(store, work / "new")[: len(old)] == old
        assert features(store) == features(work / "fresh.db")
    print(
        f"First crawl: {first.seconds:.1f} s, {first.cpu:.1f} s of CPU, {first.megabytes:.0f} MB."
        f" Unchanged recrawl: {again.cpu:.1f} s of CPU, {again.cpu / first.cpu:.0%} of the first."
        f" After the edits: the {len(real)} real changes listed,"
        f" {len(downloaded)} pages downloaded,"
        " the old columns kept, the features of a fresh crawl."
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
