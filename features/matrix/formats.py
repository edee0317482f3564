"""The file formats of a matrix, each written a piece at a time."""

import pickle
import re
from collections.abc import Callable, Iterable, Iterator
from io import BytesIO
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any
from zipfile import ZipFile

import numpy as np
from numpy.lib import format as npy
from numpy.typing import DTypeLike, NDArray
from scipy.sparse import coo_array, csr_array

from sitevec.features.base.errors import InputError, import_extra


class SpooledMatrix:
    """Most formats start with what only the last row tells, such as the number of cells.

    So the cells wait in the export's own folder, which needs room for them anyway.
    """

    def __init__(self, pieces: Iterable[csr_array], first_row: int, folder: Path) -> None:
        self.first_row = first_row  # its place in the whole export
        self._file = TemporaryFile(dir=folder)  # noqa: SIM115
        self.height = self.nonzeros = self._pieces = 0
        for piece in pieces:
            for array in (np.diff(piece.indptr), piece.indices.astype(np.int32), piece.data):
                pickle.dump(array, self._file, pickle.HIGHEST_PROTOCOL)
            self._pieces += 1
            self.height += piece.shape[0]
            self.nonzeros += piece.nnz
            self.width, self.dtype = piece.shape[1], piece.dtype

    def pieces(self) -> Iterator[tuple[NDArray[Any], NDArray[Any], NDArray[Any]]]:
        """The lengths of each piece's rows, and the columns and values of its non-zero cells."""
        self._file.seek(0)
        for _ in range(self._pieces):
            yield pickle.load(self._file), pickle.load(self._file), pickle.load(self._file)

    def cells(self) -> Iterator[tuple[NDArray[Any], NDArray[Any], NDArray[Any]]]:
        """The rows, columns and values of each piece's non-zero cells."""
        start = 0
        for lengths, indices, data in self.pieces():
            yield np.arange(start, start + len(lengths)).repeat(lengths), indices, data
            start += len(lengths)

    def close(self) -> None:
        self._file.close()


# The numbers are the rows' labels, for a format that has a place for them.
Writer = Callable[[SpooledMatrix, Iterator[float], IO[bytes]], None]

_PARQUET_CELLS = 2**20


def _npz(matrix: SpooledMatrix, labels: Iterator[float], file: IO[bytes]) -> None:
    """What `save_npz` writes. Deflating would take longer than all the rest of an export."""
    index = np.int32 if matrix.nonzeros < 2**31 else np.int64
    with ZipFile(file, "w") as archive:

        def add(name: str, dtype: DTypeLike, shape: tuple[int, ...], parts: Iterable[Any]) -> None:
            header = {"descr": np.dtype(dtype).str, "fortran_order": False, "shape": shape}
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                npy.write_array_header_1_0(member, header)
                for part in parts:
                    member.write(np.asarray(part, dtype).tobytes())

        add("indices", index, (matrix.nonzeros,), (indices for _, indices, _ in matrix.pieces()))
        add("indptr", index, (matrix.height + 1,), _row_ends(matrix))
        add("format", "S3", (), ["csr"])
        add("shape", np.int64, (2,), [matrix.height, matrix.width])
        add("data", matrix.dtype, (matrix.nonzeros,), (data for _, _, data in matrix.pieces()))


def _row_ends(matrix: SpooledMatrix) -> Iterator[NDArray[np.int64]]:
    yield (ends := np.zeros(1, np.int64))
    for lengths, _, _ in matrix.pieces():
        yield (ends := ends[-1] + lengths.cumsum(dtype=np.int64))


def _mtx(matrix: SpooledMatrix, labels: Iterator[float], file: IO[bytes]) -> None:
    from scipy.io import mmwrite

    shape = matrix.height, matrix.width
    file.write(b"%%MatrixMarket matrix coordinate real general\n%\n")
    file.write(b"%d %d %d\n" % (*shape, matrix.nonzeros))
    for rows, columns, values in matrix.cells():
        piece = BytesIO()
        mmwrite(piece, coo_array((values, (rows, columns)), shape), symmetry="general")
        *_header, lines = piece.getvalue().split(b"\n", 3)
        file.write(lines)


def _svmlight(matrix: SpooledMatrix, labels: Iterator[float], file: IO[bytes]) -> None:
    """The format has no header, so readers guess the width and whether ids start at 0.

    An explicit zero in the first or last column, where that is empty, makes them guess right.
    """
    empty_edges = {0, matrix.width - 1} if matrix.width else set()
    for _, indices, _ in matrix.pieces():
        empty_edges = {column for column in empty_edges if column not in indices}
    cell = " %d:%d" if matrix.dtype == np.float32 else " %d:%r"
    for lengths, indices, data in matrix.pieces():
        for start, stop in pairwise([0, *lengths.cumsum().tolist()]):
            cells = list(zip(indices[start:stop].tolist(), data[start:stop].tolist(), strict=True))
            if empty_edges:
                cells = sorted([*cells, *((column, 0) for column in empty_edges)])
                empty_edges.clear()
            file.write(f"{next(labels)}{''.join(map(cell.__mod__, cells))}\n".encode())


def _parquet(matrix: SpooledMatrix, labels: Iterator[float], file: IO[bytes]) -> None:
    """Rows keep their numbers in the whole export, since its shards are read as one table."""
    import pyarrow as pa
    from pyarrow.parquet import ParquetWriter

    value = pa.from_numpy_dtype(matrix.dtype)
    schema = pa.schema({"row": pa.int32(), "column": pa.int32(), "value": value})
    waiting = schema.empty_table()
    with ParquetWriter(file, schema, compression="zstd") as writer:
        for rows, columns, values in matrix.cells():
            piece = pa.table([matrix.first_row + rows, columns, values], schema=schema)
            waiting = pa.concat_tables([waiting, piece])
            while len(waiting) >= _PARQUET_CELLS:
                writer.write_table(waiting[:_PARQUET_CELLS].combine_chunks())
                waiting = waiting[_PARQUET_CELLS:]
        if len(waiting):
            writer.write_table(waiting.combine_chunks())


_WRITERS = {"npz": _npz, "mtx": _mtx, "svmlight": _svmlight, "parquet": _parquet}
MATRIX_FILE = re.compile(rf"matrix(-[0-9]{{5,}})?\.({'|'.join(_WRITERS)})")


def writer_for(name: str) -> Writer:
    """Fails at once for a format that cannot be written."""
    if name not in _WRITERS:
        raise InputError(f"the format must be one of {', '.join(_WRITERS)}, not {name!r}")
    if name == "parquet":
        import_extra("pyarrow.parquet", "parquet", "the parquet format")
    return _WRITERS[name]
