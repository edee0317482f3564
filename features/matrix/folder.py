"""Replace an export's folder atomically, and keep any files in it that are the user's."""

import ctypes
import fcntl
import os
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from fnmatch import fnmatchcase
from pathlib import Path

from sitevec.features.base.errors import InputError, SitevecError
from sitevec.features.matrix.formats import MATRIX_FILE
from sitevec.features.matrix.manifest import COLUMNS, MANIFEST, ROWS, Manifest, is_export
from sitevec.features.store.locations import protect

_DRAFT = ".sitevec-draft"
_AT_FDCWD, _RENAME_EXCHANGE = -100, 2  # macOS's RENAME_SWAP is 2 as well


@contextmanager
def replacing(given: str | os.PathLike[str], matrix: str) -> Iterator[Path]:
    """Yield an empty draft folder, which takes the place of `given` if all goes well.

    `matrix` is a glob pattern for the name of the matrix's file, or those of its shards.
    """
    if not os.fspath(given):
        raise InputError("the export needs the name of a folder")
    folder = Path(os.path.realpath(Path(given).expanduser()))
    try:
        with ExitStack() as stack:
            if not folder.exists():
                folder.mkdir(parents=True)
                stack.callback(_remove_if_empty, folder)
            elif not folder.is_dir():
                raise InputError(f"{given} is a file, and an export is a folder")
            stack.enter_context(_locked(folder))
            draft = _draft_of(folder)
            _clear(draft, folder)  # what a killed export left
            _check(folder, matrix)
            draft.mkdir()
            stack.callback(_clear, draft, folder)
            stack.enter_context(_locked(draft))
            yield draft
            _publish(draft, folder)
    except OSError as error:
        raise SitevecError(f"cannot write the export {given}: {error.strerror or error}") from None


def _check(folder: Path, matrix: str) -> None:
    names = _names_in(folder) - {_DRAFT}
    if names and not is_export(folder):
        raise InputError(f"{folder} holds files and is not an earlier export: name another folder")
    for name in sorted(names - set(_our_files(folder))):
        if fnmatchcase(name, matrix) and MATRIX_FILE.fullmatch(name):
            raise InputError(f"{folder / name} is not part of the earlier export: move it away")
    protect(folder / name for name in _our_files(folder))


def _our_files(folder: Path) -> list[str]:
    """The manifest comes last: until it is moved or deleted, it tells which matrix is ours."""
    names = Manifest.read(folder).matrices if is_export(folder) else _names_in(folder)
    return [*filter(MATRIX_FILE.fullmatch, names), ROWS, COLUMNS, MANIFEST]


def _names_in(folder: Path) -> set[str]:
    return {entry.name for entry in folder.iterdir()}


def _draft_of(folder: Path) -> Path:
    """Beside the folder, to be swapped with it; inside, if it must not or cannot move."""
    movable = os.access(folder.parent, os.W_OK) and not folder.is_mount()
    # SQLite finds a store's log by its path, so a store must not move even for a moment.
    holds_store = any(folder.rglob("*-wal"))
    if movable and not holds_store and not folder.samefile("."):
        return folder.with_name(f".{folder.name}{_DRAFT}")
    return folder / _DRAFT


def _publish(draft: Path, folder: Path) -> None:
    fresh = _our_files(draft)
    for name in fresh:
        with (draft / name).open("rb") as file:
            os.fsync(file.fileno())
    shutil.copymode(folder, draft)
    if draft.parent != folder and _exchange(draft, folder):
        return
    stale = set(_our_files(folder)) - set(fresh)
    for name in fresh:
        (draft / name).replace(folder / name)
    for name in stale:
        (folder / name).unlink(missing_ok=True)


def _exchange(one: Path, other: Path) -> bool:
    """Swap two folders in one step, which `os` has no call for. False if the system cannot."""
    libc = ctypes.CDLL(None)
    if hasattr(libc, "renameat2"):
        return not libc.renameat2(_AT_FDCWD, bytes(one), _AT_FDCWD, bytes(other), _RENAME_EXCHANGE)
    if hasattr(libc, "renamex_np"):
        return not libc.renamex_np(bytes(one), bytes(other), _RENAME_EXCHANGE)
    return False


def _clear(draft: Path, folder: Path) -> None:
    """Delete a draft. After an exchange it is the earlier export, and may hold a user's files."""
    if not draft.is_dir() or draft.is_symlink():
        return
    ours = _our_files(draft)
    for theirs in _names_in(draft) - set(ours):
        name = theirs
        while os.path.lexists(folder / name):
            name += "~"
        (draft / theirs).rename(folder / name)
    for name in ours:
        (draft / name).unlink(missing_ok=True)
    draft.rmdir()


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    handle = os.open(folder, os.O_RDONLY)
    try:
        try:
            fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise SitevecError(f"another export is writing {folder}") from None
        except OSError:
            pass  # NFS cannot lock a folder
        yield
    finally:
        os.close(handle)
