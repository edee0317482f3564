"""Appending to one file from many processes, any of which may be stopped or killed.

Each piece is first a file of its own, in a folder beside the target. Whoever gets the target's lock
moves all pieces over, and no one waits for the lock.
"""

import fcntl
import os
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import IO


class Appender:
    def __init__(self, path: Path, heading: bytes) -> None:
        self._path = path
        self._heading = heading
        self.folder = path.with_name(f".{path.name}.pending")

    def add(self, piece: bytes) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        draft = self.folder / f"{time.time_ns()}-{os.getpid()}.draft"
        draft.write_bytes(piece)
        draft.rename(draft.with_suffix(".ready"))
        self.flush()

    def flush(self, mend: Callable[[IO[bytes]], None] | None = None) -> bool:
        """Append the pieces that wait. False if another process has the lock."""
        with self._path.open("a+b", buffering=0) as file:
            try:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                return False
            for begun in self.folder.glob("*.begun"):
                _finish(file, begun)
            if mend:
                mend(file)
            if not file.seek(0, os.SEEK_END):
                _append(file, self._heading, 0)
            for piece in sorted(self.folder.glob("*.ready")):
                # The name says where it starts, so that the next process can finish it.
                _finish(file, piece.rename(self.folder / f"{file.seek(0, os.SEEK_END)}.begun"))
        return True

    def finish(self) -> bool:
        """Flush and clear up, after the last piece of all. False if the lock stays taken."""
        for _ in range(20):
            if not self.folder.exists() or self.flush():
                with suppress(OSError):
                    for draft in self.folder.glob("*.draft"):
                        draft.unlink()
                    self.folder.rmdir()
                return True
            time.sleep(0.05)
        return False


def _finish(file: IO[bytes], begun: Path) -> None:
    """Write what is missing of a piece, or all of it if the file was changed meanwhile."""
    piece, start = begun.read_bytes(), file.seek(int(begun.stem))
    written = file.read(len(piece))
    if not written or not piece.startswith(written):
        start, written = file.seek(0, os.SEEK_END), b""
    _append(file, piece[len(written) :], start)
    begun.unlink()


def _append(file: IO[bytes], data: bytes, undo_to: int) -> None:
    try:
        while data:
            data = data[file.write(data) :]
    except OSError:
        file.truncate(undo_to)
        raise
