"""Scrapy's feed formats and file storage, made safe for text from the web and for a kill."""

import json
import os
import re
from collections.abc import Callable
from io import BufferedWriter, BytesIO, RawIOBase
from pathlib import Path
from typing import IO, Any

from scrapy import Spider
from scrapy.exporters import CsvItemExporter, XmlItemExporter
from scrapy.extensions.feedexport import FileFeedStorage

from sitevec.crawler.frontier.job import JOBS
from sitevec.crawler.output.terminal import spreadsheet_safe
from sitevec.features.base.errors import InputError, SitevecError
from sitevec.features.store.protection import protect

_NOT_IN_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


class SpreadsheetExporter(CsvItemExporter):
    def serialize_field(self, field: Any, name: str, value: Any) -> Any:
        if isinstance(value, dict):
            return json.dumps(value, ensure_ascii=False)
        serialized = super().serialize_field(field, name, value)
        return spreadsheet_safe(serialized) if isinstance(serialized, str) else serialized


class WellFormedXmlExporter(XmlItemExporter):
    def serialize_field(self, field: Any, name: str, value: Any) -> Any:
        return _xml_safe(super().serialize_field(field, name, value))


def _xml_safe(value: Any) -> Any:
    """Scrapy would make an element's name of each key, and ours are words and URLs."""
    if isinstance(value, dict):
        return [{"key": _xml_safe(key), "value": _xml_safe(each)} for key, each in value.items()]
    if isinstance(value, list):
        return list(map(_xml_safe, value))
    return _NOT_IN_XML.sub("\ufffd", value) if isinstance(value, str) else value


class FeedError(SitevecError):
    """A feed's file cannot be written."""


class UnbufferedFileStorage(FileFeedStorage):
    """An item leaves the outbox once it is exported, so by then it must be in the file.

    A failure becomes the job's error. If it were raised, Scrapy would log a traceback and go on.
    """

    def open(self, spider: Spider) -> IO[bytes]:
        job = JOBS[spider.crawler]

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
