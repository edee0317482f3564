"""Write a matrix, the names of its rows and columns, and a manifest as one folder."""

import json
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import groupby, islice, repeat
from json.encoder import encode_basestring as quoted
from operator import itemgetter
from pathlib import Path
from typing import Any

from scipy.sparse import csr_array

from sitevec.features.matrix.assembly import Assembly, assemble
from sitevec.features.matrix.columns import Named
from sitevec.features.matrix.folder import replacing
from sitevec.features.matrix.formats import SpooledMatrix, Writer, writer_for
from sitevec.features.matrix.manifest import COLUMNS, FORMAT_VERSION, KIND, MANIFEST, ROWS
from sitevec.features.matrix.options import Options
from sitevec.features.selection import select
from sitevec.features.store.database import Database

# JSON allows these as they are, but some readers end a line at them and terminals obey them.
_UNSAFE = re.compile("[\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
_encode = json.JSONEncoder(ensure_ascii=False).encode


def export(
    db: Database, folder: str | os.PathLike[str], options: Options, file_format: str = "npz"
) -> dict[str, Any]:
    """Make or replace the export in `folder`, and return its manifest."""
    writer = writer_for(file_format)
    pattern = f"matrix{'-*' if options.shard_rows else ''}.{file_format}"
    with (
        replacing(folder, pattern) as draft,
        select(db, options.selection, on_disk=True) as snapshot,
    ):
        assembly = assemble(snapshot, options)
        files = list(_write_matrix(assembly, options.shard_rows, writer, draft, pattern))
        _write_lines(draft / ROWS, map(_encode, assembly.rows()))
        _write_lines(draft / COLUMNS, _column_lines(assembly.columns.named()))
        manifest = _manifest(assembly, options, file_format, files)
        (draft / MANIFEST).write_text(json.dumps(manifest, indent=2) + "\n")
    return manifest


def _write_matrix(
    assembly: Assembly, shard_rows: int | None, writer: Writer, folder: Path, pattern: str
) -> Iterator[dict[str, Any]]:
    """Write each file, whose number takes the place of any `*`, and yield its manifest entry."""
    height = assembly.shape[0]
    starts = range(0, height, shard_rows or height)
    digits = max(len(str(len(starts) - 1)), 5)  # so that the names sort in order
    labels = assembly.target.numbers() if assembly.target else repeat(0)
    for number, pieces in enumerate(_shards(assembly.pieces(), starts.step)):
        name = pattern.replace("*", str(number).zfill(digits))
        with (
            closing(SpooledMatrix(pieces, starts[number], folder)) as matrix,
            (folder / name).open("wb") as file,
        ):
            writer(matrix, labels, file)
        size = {"first_row": matrix.first_row, "rows": matrix.height, "nonzeros": matrix.nonzeros}
        yield {"matrix": name, **size}


def _shards(pieces: Iterable[csr_array], rows: int) -> Iterator[Iterator[csr_array]]:
    """The pieces of each `rows` rows in turn."""

    def numbered() -> Iterator[tuple[int, csr_array]]:
        done = 0
        for piece in pieces:
            start, height = 0, piece.shape[0]
            while start < height:
                size = min(height - start, rows - done % rows)
                yield done // rows, piece if size == height else piece[start : start + size]
                start, done = start + size, done + size

    return (map(itemgetter(1), found) for _, found in groupby(numbered(), itemgetter(0)))


def _column_lines(columns: Iterator[Named]) -> Iterator[str]:
    # There are millions, and this is several times faster than encoding dicts.
    for term_id, group, term, df in columns:
        yield f'{{"id": {term_id}, "group": {quoted(group)}, "term": {quoted(term)}, "df": {df}}}'


def _write_lines(path: Path, lines: Iterator[str]) -> None:
    with path.open("w", encoding="utf-8") as file:
        while text := "\n".join(islice(lines, 1000)):
            if not text.isascii() or "\x7f" in text:
                text = _UNSAFE.sub(lambda found: f"\\u{ord(found[0]):04x}", text)
            file.write(text + "\n")


def _manifest(
    assembly: Assembly, options: Options, file_format: str, files: list[dict[str, Any]]
) -> dict[str, Any]:
    snapshot = assembly.snapshot
    return {
        "kind": KIND,
        "format_version": FORMAT_VERSION,
        "store": snapshot.db.name,
        "run": snapshot.run.id,
        "run_state": snapshot.run.state,
        "matrix": None if options.shard_rows else files[0]["matrix"],
        "shape": assembly.shape,
        "nonzeros": sum(file["nonzeros"] for file in files),
        "documents": assembly.columns.documents,
        "options": {
            "groups": options.groups,
            "weighting": options.weighting,
            "min_df": options.min_df,
            "max_df": options.max_df,
            "max_features": options.max_features,
            "format": file_format,
            "like": options.like and options.like.name,
            "match": options.selection.match,
            "since": options.selection.since,
            "min_relevance": options.selection.min_relevance,
            "unique": options.selection.unique,
            "strip_templates": options.strip_templates,
            "by": options.by,
            "label": options.label,
            **({"labels": str(options.labels)} if options.labels else {}),
            **({"shard_rows": options.shard_rows} if options.shard_rows else {}),
        },
        "classes": (assembly.target and assembly.target.classes) or None,
        "recipe": snapshot.recipe.to_dict(),
        **({"shards": files} if options.shard_rows else {}),
    }
