"""Write a matrix, the names of its rows and columns, and a manifest as one folder."""

import json
import os
import re
from collections.abc import Iterator
from itertools import islice
from json.encoder import encode_basestring as quoted
from pathlib import Path
from typing import Any

from sitevec.features.matrix.assembly import Assembly, assemble
from sitevec.features.matrix.columns import Named
from sitevec.features.matrix.folder import replacing
from sitevec.features.matrix.formats import MATRIX_FILES, writer_for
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
    write_matrix = writer_for(file_format)
    matrix = MATRIX_FILES[file_format]
    with (
        replacing(folder, matrix) as draft,
        select(db, options.selection) as snapshot,
    ):
        assembly = assemble(snapshot, options)
        write_matrix(assembly, draft / matrix)
        _write_lines(draft / ROWS, map(_encode, assembly.rows()))
        _write_lines(draft / COLUMNS, _column_lines(assembly.columns.named()))
        manifest = _manifest(assembly, options, file_format)
        (draft / MANIFEST).write_text(json.dumps(manifest, indent=2) + "\n")
    return manifest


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


def _manifest(assembly: Assembly, options: Options, file_format: str) -> dict[str, Any]:
    snapshot = assembly.snapshot
    return {
        "kind": KIND,
        "format_version": FORMAT_VERSION,
        "store": snapshot.db.name,
        "run": snapshot.run.id,
        "run_state": snapshot.run.state,
        "matrix": MATRIX_FILES[file_format],
        "shape": assembly.X.shape,
        "nonzeros": assembly.X.nnz,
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
            "min_relevance": options.selection.min_relevance,
            "unique": options.selection.unique,
            "strip_templates": options.strip_templates,
            "by": options.by,
            "label": options.label,
        },
        "classes": (assembly.target and assembly.target.classes) or None,
        "recipe": snapshot.recipe.to_dict(),
    }
