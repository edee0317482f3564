"""The WARC files inside a WACZ file, which is a ZIP file."""

import io
import shutil
import struct
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any
from zipfile import ZIP_STORED, BadZipFile, ZipFile

# A member's header ends with the lengths of the two fields that stand before its bytes.
_HEADER = struct.Struct("<26xHH")
_WARC = (".warc", ".warc.gz")
_INSIDE = "!/"  # stands between the name of an inner WACZ file and that of its member


def members(path: Path) -> list[str] | None:
    """None if the file's table of contents cannot be read."""
    try:
        with path.open("rb") as file:
            found = _names(file, _WARC)
            # Browsertrix downloads several crawls as one WACZ file of WACZ files.
            for outer in _names(file, ".wacz"):
                with _opened(file, outer) as inner:
                    found += (outer + _INSIDE + name for name in _names(inner, _WARC))
    except (BadZipFile, NotImplementedError, OSError, ValueError, struct.error):
        return None
    return sorted(found)


def _names(file: IO[bytes], endings: str | tuple[str, ...]) -> list[str]:
    return [name for name in ZipFile(file).namelist() if name.lower().endswith(endings)]


@contextmanager
def open_member(path: str, name: str) -> Iterator[IO[bytes]]:
    with ExitStack() as stack:
        file: IO[bytes] = stack.enter_context(Path(path).open("rb"))
        try:
            for part in name.split(_INSIDE):
                file = stack.enter_context(_opened(file, part))
        except (BadZipFile, KeyError, struct.error):
            raise OSError(0, f"{name} cannot be found in it", path) from None
        yield file


@contextmanager
def _opened(file: IO[bytes], name: str) -> Iterator[IO[bytes]]:
    """zipfile's own reader starts over at every step back, and warcio always reads ahead."""
    archive = ZipFile(file)
    member = archive.getinfo(name)
    if member.compress_type == ZIP_STORED:
        file.seek(member.header_offset)
        start = sum(_HEADER.unpack(file.read(_HEADER.size))) + file.tell()
        yield io.BufferedReader(_Stretch(file, start, member.compress_size))
        return
    with TemporaryFile() as copy:
        # What comes before any damage is still read.
        with suppress(BadZipFile, EOFError, RuntimeError, zlib.error):
            shutil.copyfileobj(archive.open(member), copy)
        copy.seek(0)
        yield copy


class _Stretch(io.RawIOBase):
    def __init__(self, file: IO[bytes], start: int, size: int) -> None:
        self._file, self._start, self._size, self._place = file, start, size, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = 0) -> int:
        self._place = (0, self._place, self._size)[whence] + offset
        return self._place

    def readinto(self, buffer: Any) -> int:
        wanted = max(0, min(len(buffer), self._size - self._place))
        self._file.seek(self._start + self._place)
        data = self._file.read(wanted)
        buffer[: len(data)] = data
        self._place += len(data)
        return len(data)
