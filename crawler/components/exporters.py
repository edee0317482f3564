"""Scrapy's feed formats and file storage, made safe for text from the web and for a kill."""

import json
import re
from io import BufferedWriter
from typing import IO, Any

from scrapy import Spider
from scrapy.exporters import CsvItemExporter, XmlItemExporter
from scrapy.extensions.feedexport import FileFeedStorage

from sitevec.crawler.output.terminal import spreadsheet_safe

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


class UnbufferedFileStorage(FileFeedStorage):
    """An item leaves the outbox once it is exported, so by then it must be in the file."""

    def open(self, spider: Spider) -> IO[bytes]:
        return _FlushingWriter(super().open(spider).detach())  # type: ignore[attr-defined]


class _FlushingWriter(BufferedWriter):
    def write(self, data: Any) -> int:
        size = super().write(data)
        self.flush()
        return size
