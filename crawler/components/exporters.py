"""The files of `-o`: safe for their readers, and still valid when a crawl adds to one."""

import csv
import json
import os
from collections.abc import Callable, Mapping
from io import BufferedWriter, BytesIO, RawIOBase
from mmap import ACCESS_READ, mmap
from pathlib import Path
from typing import IO, Any

from itemadapter import ItemAdapter
from scrapy import Spider
from scrapy.exporters import CsvItemExporter, JsonItemExporter, XmlItemExporter
from scrapy.extensions.feedexport import FileFeedStorage

from sitevec.crawler.frontier.job import job_of
from sitevec.crawler.output.terminal import fit_cell, say, spreadsheet_safe, xml_safe
from sitevec.features.base.errors import InputError, SitevecError
from sitevec.features.store.locations import protect

_TAIL_BYTES = 256


class FeedError(SitevecError):
    """A feed's file cannot be written."""


class UnbufferedFileStorage(FileFeedStorage):
    """An item leaves the outbox once it is exported, so by then it must be in the file.

    A failure becomes the job's error. If it were raised, Scrapy would log a traceback and go on.
    """

    def open(self, spider: Spider) -> IO[bytes]:
        job = job_of(spider.crawler)
        assert job is not None

        def fail(error: OSError) -> None:
            job.error = FeedError(f"cannot write the feed {self.path}: {error.strerror}")

        try:
            # A name with a time or a batch's number in it is known only now.
            protect([self.path])
            return _FlushingWriter(super().open(spider).detach(), fail)  # type: ignore[attr-defined]
        except InputError as error:
            job.error = FeedError(str(error))
        except OSError as error:
            fail(error)
        return BytesIO()


class _FlushingWriter(BufferedWriter):
    def __init__(self, file: RawIOBase, fail: Callable[[OSError], None]) -> None:
        super().__init__(file)
        self._fail = fail

    def write(self, data: Any) -> int:
        try:
            super().write(data)
            self.flush()
        except OSError as error:
            self._fail(error)
            # What is still in the buffer, or is yet to come, has nowhere to go.
            with Path(os.devnull).open("wb") as nowhere:
                os.dup2(nowhere.fileno(), self.fileno())
        return memoryview(data).nbytes


def _earlier_file(file: object) -> Path | None:
    """The local file that a feed adds to, if it has something in it already."""
    path = Path(file.name) if isinstance(file, _FlushingWriter) else None
    return path if path and path.is_file() and path.stat().st_size else None


def _reopen(file: object, opening: bytes, closing: bytes) -> bytes | None:
    """Cut the `closing` off an earlier document, so that items can follow.

    Returns the byte that it now ends with, or None if there is no such document.
    """
    if (path := _earlier_file(file)) is None:
        return None
    with path.open("rb") as old, mmap(old.fileno(), 0, access=ACCESS_READ) as data:
        if data[: len(opening)] != opening:
            return None
        start = max(0, len(data) - _TAIL_BYTES)
        # A crawl that was killed wrote no closing, and perhaps the comma for another item.
        tail = data[start:].rstrip().removesuffix(closing).rstrip(b", \r\n")
    os.truncate(path, start + len(tail))
    return tail[-1:]


class ContinuedJsonExporter(JsonItemExporter):
    def start_exporting(self) -> None:
        if last := _reopen(self.file, b"[", b"]"):
            self.first_item = last == b"["
        else:
            super().start_exporting()


class SpreadsheetExporter(CsvItemExporter):
    def __init__(self, file: BytesIO, **options: Any) -> None:
        super().__init__(file, **options)
        self._earlier = _earlier_file(file)
        self._has_cut = False

    def export_item(self, item: Any) -> None:
        if self._earlier:
            with self._earlier.open(encoding=self.encoding, errors="replace", newline="") as old:
                header = next(csv.reader([old.readline(2**16)], self.csv_writer.dialect))
            fields = self.fields_to_export or list(ItemAdapter(item).field_names())
            # Rows with other columns must not stand under the old header.
            if header == list(fields.values() if isinstance(fields, Mapping) else fields):
                self.include_headers_line, self.fields_to_export = False, fields
            self._earlier = None
        super().export_item(item)

    def serialize_field(self, field: Any, name: str, value: Any) -> Any:
        cell = super().serialize_field(field, name, value)
        if isinstance(cell, dict | list):
            cell = json.dumps(cell, ensure_ascii=False)
        if not isinstance(cell, str):
            return cell
        fitted = fit_cell(whole := spreadsheet_safe(cell))
        if fitted != whole and not self._has_cut:
            self._has_cut = True
            say("warning: long cells are cut to fit a spreadsheet; .jsonl holds all")
        return fitted


class WellFormedXmlExporter(XmlItemExporter):
    def __init__(self, file: BytesIO, **options: Any) -> None:
        super().__init__(file, **options)
        self._file = file

    def start_exporting(self) -> None:
        if not _reopen(self._file, b"<?xml", f"</{self.root_element}>".encode()):
            super().start_exporting()

    def serialize_field(self, field: Any, name: str, value: Any) -> Any:
        return _for_xml(super().serialize_field(field, name, value))


def _for_xml(value: Any) -> Any:
    """Scrapy would make an element's name of each key, and ours are words and URLs."""
    if isinstance(value, dict):
        return [{"key": _for_xml(key), "value": _for_xml(each)} for key, each in value.items()]
    if isinstance(value, list):
        return list(map(_for_xml, value))
    return xml_safe(value) if isinstance(value, str) else value
