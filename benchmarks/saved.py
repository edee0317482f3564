"""The saved pages under a folder."""

import gzip
from collections.abc import Iterator
from pathlib import Path


def saved_pages(folder: Path) -> Iterator[tuple[Path, bytes]]:
    for path in sorted([*folder.rglob("*.html"), *folder.rglob("*.html.gz")]):
        body = path.read_bytes()
        yield path, gzip.decompress(body) if path.suffix == ".gz" else body
