"""A matrix on disk, a few hundred rows to a piece, and cutting it into shards."""

import pickle
import weakref
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from tempfile import SpooledTemporaryFile, gettempdir
from typing import IO, Any, Generic, TypeVar

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from sitevec.features.base.errors import SitevecError

T = TypeVar("T")

_IN_MEMORY = 2**22  # bytes


class Spool(Generic[T]):
    """Its file has no name, so not even a kill leaves it behind. By default it is in TMPDIR."""

    def __init__(self, items: Iterable[T] = (), folder: Path | None = None) -> None:
        self._folder = str(folder) if folder else None
        self._file = SpooledTemporaryFile(_IN_MEMORY, dir=self._folder)  # noqa: SIM115
        self._length = self._end = 0
        self.close = weakref.finalize(self, _discard, self._file)
        for item in items:
            self.append(item)

    def append(self, item: T) -> None:
        try:
            self._file.seek(self._end)
            self._end += self._file.write(pickle.dumps(item, pickle.HIGHEST_PROTOCOL))
            self._file.flush()
        except OSError as error:
            if self._folder:
                raise
            where = f"in {gettempdir()}: {error.strerror}; set TMPDIR to a folder with room"
            raise SitevecError(f"cannot write a temporary file {where}") from None
        self._length += 1

    def __len__(self) -> int:
        return self._length

    def __iter__(self) -> Iterator[T]:
        position = 0
        while position < self._end:
            self._file.seek(position)
            item = pickle.load(self._file)
            position = self._file.tell()
            yield item


def _discard(file: IO[bytes]) -> None:
    with suppress(OSError):  # Closing tries again to write what a full disk refused.
        file.close()


class SpooledMatrix:
    """Most formats start with what only the last row tells, such as the number of cells."""

    def __init__(self, pieces: Iterable[csr_array], first_row: int, folder: Path) -> None:
        self.first_row = first_row  # its place in the whole export
        self.lengths: Spool[NDArray[Any]] = Spool(folder=folder)  # of the rows
        self.indices: Spool[NDArray[Any]] = Spool(folder=folder)
        self.data: Spool[NDArray[Any]] = Spool(folder=folder)
        self.height = self.nonzeros = 0
        for piece in pieces:
            self.lengths.append(np.diff(piece.indptr))
            self.indices.append(piece.indices.astype(np.int32, copy=False))
            self.data.append(piece.data)
            self.height += piece.shape[0]
            self.nonzeros += piece.nnz
            self.width, self.dtype = piece.shape[1], piece.dtype

    def cells(self) -> Iterator[tuple[NDArray[Any], NDArray[Any], NDArray[Any]]]:
        """The rows, columns and values of each piece's non-zero cells."""
        start = 0
        for lengths, indices, data in zip(self.lengths, self.indices, self.data, strict=True):
            yield np.arange(start, start + len(lengths)).repeat(lengths), indices, data
            start += len(lengths)

    def close(self) -> None:
        for spool in (self.lengths, self.indices, self.data):
            spool.close()


def shards(pieces: Iterable[csr_array], rows: int) -> Iterator[Iterator[csr_array]]:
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
