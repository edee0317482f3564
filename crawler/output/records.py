"""Writing records to a file as JSON lines, CSV or Parquet, in flat memory."""

import csv
import os
import shutil
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, TextIO

from sitevec.crawler.output.terminal import (
    counted,
    fit_cell,
    json_line,
    printable,
    say,
    spreadsheet_safe,
)
from sitevec.features.base.errors import InputError, SitevecError, import_extra
from sitevec.features.listings import Listing, Record
from sitevec.features.store.locations import real_path

_GROUP_RECORDS, _GROUP_CHARACTERS = 50_000, 2**23  # the most in a row group of Parquet


def check_output(name: str) -> None:
    """Fail before any work is done."""
    path, suffix = real_path(name), Path(name).suffix.lower()
    if suffix not in _WRITERS:
        raise InputError(f"cannot write {name!r}: its name must end in .jsonl, .csv or .parquet")
    if path.is_dir():
        raise InputError(f"cannot write {name}: it is a folder")
    if not path.parent.is_dir():
        raise InputError(f"cannot write {name}: its folder does not exist")
    if suffix == ".parquet":
        import_extra("pyarrow.parquet", "parquet", "the parquet format")


def write_records(listing: Listing, name: str) -> int:
    """Make or replace the file once all is written. Returns the number of records."""
    path, write = real_path(name), _WRITERS[Path(name).suffix.lower()]
    count = 0

    def records() -> Iterator[Record]:
        nonlocal count
        for record in listing.records:
            count += 1
            yield record

    draft = path.with_name(f".sitevec-draft-{os.getpid()}")
    # A pipe or a device is written to, since replacing it would break it.
    target = path if path.exists() and not path.is_file() else draft
    try:
        write(Listing(listing.columns, records()), target)
        if target is draft:
            if path.exists():
                shutil.copymode(path, draft)
            draft.replace(path)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise SitevecError(f"cannot write {name}: {error.strerror or error}") from None
    finally:
        if draft.exists():
            draft.unlink()
    return count


def _jsonl(listing: Listing, path: Path) -> None:
    with path.open("w", encoding="utf-8") as file:
        file.writelines(f"{json_line(record)}\n" for record in listing.records)


def _csv(listing: Listing, path: Path) -> None:
    rows = ([record.get(name) for name in listing.columns] for record in listing.records)
    with path.open("w", encoding="utf-8", newline="") as file:
        write_csv(file, listing.columns, rows)


def write_csv(file: TextIO, columns: Iterable[str], rows: Iterable[Iterable[Any]]) -> None:
    """Each value becomes a cell that a spreadsheet can hold, and does not run."""
    writer, cut = csv.writer(file), 0
    writer.writerow(columns)
    for row in rows:
        whole = list(map(_cell, row))
        cells = list(map(fit_cell, whole))
        cut += cells != whole
        writer.writerow(cells)
    if cut:
        say(f"warning: long cells were cut in {counted(cut, 'row')}; .jsonl and .parquet hold all")


def _cell(value: Any) -> str:
    if isinstance(value, list) and all(isinstance(each, str) for each in value):
        value = "\n".join(value)
    if isinstance(value, str):
        return spreadsheet_safe(printable(value, lines=True))
    return "" if value is None else json_line(value)


def _parquet(listing: Listing, path: Path) -> None:
    import pyarrow as pa
    from pyarrow.parquet import ParquetWriter

    # Hugging Face's `datasets` cannot read Parquet's maps, so a dict with any keys is JSON.
    as_json = [name for name, kind in listing.columns.items() if kind is dict]
    # A struct must have a field.
    nulls = {name: None for name, kind in listing.columns.items() if kind == {}}
    schema = pa.schema({name: _arrow_type(kind) for name, kind in listing.columns.items()})
    records = (
        record | nulls | {name: json_line(record[name]) for name in as_json}
        for record in listing.records
    )
    with path.open("wb") as file, ParquetWriter(file, schema, compression="zstd") as writer:
        for group in _row_groups(records):
            writer.write_table(pa.Table.from_pylist(group, schema))


def _arrow_type(kind: Any) -> Any:
    import pyarrow as pa

    if isinstance(kind, list):
        return pa.list_(_arrow_type(kind[0]))
    if isinstance(kind, dict):
        members = {name: _arrow_type(each) for name, each in kind.items()}
        return pa.struct(members) if members else pa.string()
    return {int: pa.int64(), float: pa.float64(), bool: pa.bool_()}.get(kind, pa.string())


def _row_groups(records: Iterable[Record]) -> Iterator[list[Record]]:
    group, size = [], 0
    for record in records:
        group.append(record)
        size += sum(len(str(value)) for value in record.values())
        if len(group) >= _GROUP_RECORDS or size >= _GROUP_CHARACTERS:
            yield group
            group, size = [], 0
    if group:
        yield group


_WRITERS: dict[str, Callable[[Listing, Path], None]] = {
    ".jsonl": _jsonl,
    ".csv": _csv,
    ".parquet": _parquet,
}
