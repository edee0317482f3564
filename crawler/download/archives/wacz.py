"""The WARC files inside a WACZ file, which is a ZIP file."""

import io
import os
import shutil
import struct
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any
from zipfile import ZIP_STORED, BadZipFile, ZipFile

# A member's header ends with the lengths of the two fields that stand before its bytes.
_HEADER = struct.Struct("<26xHH")


def members(path: Path) -> list[str] | None:
    """None if the file's table of contents cannot be read."""
    try:
        with ZipFile(path) as archive:
            names = archive.namelist()
    except (BadZipFile, NotImplementedError, OSError, ValueError):
        return None
    return sorted(name for name in names if name.lower().endswith((".warc", ".warc.gz")))


@contextmanager
def open_member(path: str, name: str) -> Iterator[IO[bytes]]:
    """zipfile's own reader starts over at every step back, and warcio always reads ahead."""
    with Path(path).open("rb") as file:
        try:
            archive = ZipFile(file)
            member = archive.getinfo(name)
            file.seek(member.header_offset)
            start = sum(_HEADER.unpack(file.read(_HEADER.size))) + file.tell()
        except (BadZipFile, KeyError, struct.error):
            raise OSError(0, f"{name} cannot be found in it", path) from None
        if member.compress_type == ZIP_STORED:
            yield io.BufferedReader(_Stretch(file.fileno(), start, member.compress_size))
            return
        with TemporaryFile() as copy:
            # What comes before any damage is still read.
            with suppress(BadZipFile, EOFError, RuntimeError, zlib.error):
                shutil.copyfileobj(archive.open(member), copy)
            copy.seek(0)
            yield copy


class _Stretch(io.RawIOBase):
    def __init__(self, descriptor: int, start: int, size: int) -> None:
        self._descriptor, self._start, self._size, self._place = descriptor, start, size, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = 0) -> int:
        self._place = (0, self._place, self._size)[whence] + offset
        return self._place

    def readinto(self, buffer: Any) -> int:
        wanted = max(0, min(len(buffer), self._size - self._place))
        data = os.pread(self._descriptor, wanted, self._start + self._place)
        buffer[: len(data)] = data
        self._place += len(data)
        return len(data)
