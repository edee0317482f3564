"""The file formats of a matrix."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
from scipy.sparse import save_npz

from sitevec.features.base.errors import InputError, import_extra
from sitevec.features.matrix.assembly import Assembly

Writer = Callable[[Assembly, Path], None]

_PARQUET_CELLS = 2**20


def _npz(matrix: Assembly, path: Path) -> None:
    # Deflating would take longer than all the rest of an export.
    save_npz(path, matrix.X, compressed=False)


def _mtx(matrix: Assembly, path: Path) -> None:
    from scipy.io import mmwrite

    # Given a name rather than a file, mmwrite takes no notice of a full disk.
    with path.open("wb") as file:
        mmwrite(file, matrix.X, symmetry="general")


def _svmlight(matrix: Assembly, path: Path) -> None:
    """The format has no header, so readers guess the width and whether ids start at 0.

    An explicit zero in the first or last column, where that is empty, makes them guess right.
    """
    X, last = matrix.X, matrix.X.shape[1] - 1
    labels = matrix.target.numbers() if matrix.target else [0] * X.shape[0]
    used = (X.indices.min(), X.indices.max()) if X.nnz else ()
    empty_edges = {0, last} - set(used) if X.shape[1] else set()
    cell = " %d:%d" if X.dtype == np.float32 else " %d:%r"
    with path.open("w", encoding="ascii") as file:
        for row, label in enumerate(labels):
            span = slice(X.indptr[row], X.indptr[row + 1])
            cells = list(zip(X.indices[span].tolist(), X.data[span].tolist(), strict=True))
            if row == 0:
                cells = sorted([*cells, *((column, 0) for column in empty_edges)])
            file.write(f"{label}{''.join(map(cell.__mod__, cells))}\n")


def _parquet(matrix: Assembly, path: Path) -> None:
    import pyarrow as pa
    from pyarrow.parquet import ParquetWriter

    X = matrix.X
    value = pa.from_numpy_dtype(X.dtype)
    schema = pa.schema({"row": pa.int32(), "column": pa.int32(), "value": value})
    with path.open("wb") as file, ParquetWriter(file, schema, compression="zstd") as writer:
        for start in range(0, X.nnz, _PARQUET_CELLS):
            stop = min(start + _PARQUET_CELLS, X.nnz)
            rows = np.searchsorted(X.indptr, np.arange(start, stop), "right") - 1
            arrays = [rows, X.indices[start:stop], X.data[start:stop]]
            writer.write_table(pa.table(arrays, schema=schema))


_WRITERS = {"npz": _npz, "mtx": _mtx, "svmlight": _svmlight, "parquet": _parquet}
MATRIX_FILES = {name: f"matrix.{name}" for name in _WRITERS}


def writer_for(name: str) -> Writer:
    """Fails at once for a format that cannot be written."""
    if name not in _WRITERS:
        raise InputError(f"the format must be one of {', '.join(_WRITERS)}, not {name!r}")
    if name == "parquet":
        import_extra("pyarrow.parquet", "parquet", "the parquet format")
    return _WRITERS[name]
