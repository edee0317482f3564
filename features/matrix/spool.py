"""Objects that wait on disk, to be read again in the order in which they came."""

import pickle
import weakref
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from tempfile import SpooledTemporaryFile, gettempdir
from typing import IO, Generic, TypeVar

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
