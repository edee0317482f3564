"""Cutting off a WARC file's last record if it was not written to its end, as after a power cut."""

import os
import re
import zlib
from mmap import ACCESS_READ, mmap
from typing import IO

from sitevec.crawler.download.archives.captures import GZIP_START, RECORD_START
from sitevec.features.base.limits import MAX_PAGE_BYTES

_LINE = rb"(?:[^\r\n]+\r\n)"
_HEADER = re.compile(rb"WARC/1\.%b+?Content-Length: *(\d{1,18})\r\n%b*\r\n" % (_LINE, _LINE), re.I)
_RECORD_END = b"\r\n\r\n"
_CHUNK = 2**16


def cut_torn_end(file: IO[bytes]) -> None:
    """Any other damage stays, as does a file of another kind."""
    if not (size := file.seek(0, os.SEEK_END)):
        return
    with mmap(file.fileno(), 0, access=ACCESS_READ) as data:
        zipped = GZIP_START.startswith(data[: len(GZIP_START)])
        marker, end_of = (GZIP_START, _member_end) if zipped else (RECORD_START, _record_end)
        # Nearly always, this spares reading the whole file.
        if end_of(data, max(0, data.rfind(marker))) == size:
            return
        start = 0
        while end := end_of(data, start):
            start = end
        is_torn = start < size and _is_part_of_one_record(data, start, marker)
    if is_torn:
        file.truncate(start)


def _record_end(data: mmap, start: int) -> int | None:
    header = _HEADER.match(data, start)
    end = header.end() + int(header[1]) + len(_RECORD_END) if header else 0
    return end if header and end <= len(data) else None


def _member_end(data: mmap, start: int) -> int | None:
    inflater = zlib.decompressobj(zlib.MAX_WBITS | 16)
    for place in range(start, len(data), _CHUNK):
        chunk = data[place : place + _CHUNK]
        try:
            inflater.decompress(chunk)
        except zlib.error:
            break
        if inflater.eof:
            return place + len(chunk) - len(inflater.unused_data)
    return None


def _is_part_of_one_record(data: mmap, start: int, marker: bytes) -> bool:
    rest = data[start : start + 2 * MAX_PAGE_BYTES]
    if start + len(rest) < len(data) or not marker.startswith(rest[: len(marker)]):
        return False
    if marker == GZIP_START:
        try:
            rest = zlib.decompressobj(zlib.MAX_WBITS | 16).decompress(rest, 2 * MAX_PAGE_BYTES)
        except zlib.error:
            return False
    return RECORD_START.startswith(rest[: len(RECORD_START)]) and RECORD_START not in rest[1:]
