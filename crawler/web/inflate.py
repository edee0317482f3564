"""Undoing Content-Encoding without ever holding much more than the size limit."""

import zlib
from collections.abc import Callable
from typing import Any

import brotli

from sitevec.crawler.download.errors import FetchError, too_large
from sitevec.features.store.compression import zstd

ACCEPT_ENCODING = "gzip, br, zstd"
_GZIP_MAGIC = b"\x1f\x8b"
_ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"


def inflate(body: bytes, content_encoding: str, limit: int) -> bytes:
    try:
        for coding in reversed(content_encoding.lower().split(",")):
            body = _inflate(body, coding.strip(), limit)
    except (zlib.error, zstd.ZstdError, brotli.error):
        raise FetchError("corrupt compressed reply", transient=True) from None
    return body


def _inflate(body: bytes, coding: str, limit: int) -> bytes:
    if not body:
        return body
    match coding:
        case "gzip" | "x-gzip" if body.startswith(_GZIP_MAGIC[: len(body)]):
            return _members(body, lambda: zlib.decompressobj(31), _GZIP_MAGIC, limit)
        case "deflate":
            # Servers disagree on whether "deflate" has zlib's header.
            wrapped = body[0] & 0x0F == 8 and int.from_bytes(body[:2]) % 31 == 0
            return _members(body, lambda: zlib.decompressobj(15 if wrapped else -15), None, limit)
        case "zstd":
            return _members(body, zstd.ZstdDecompressor, _ZSTD_MAGIC, limit)
        case "br":
            decoder = brotli.Decompressor()
            inflated = decoder.process(body, output_buffer_limit=limit + 1)
            return _checked(inflated, decoder.is_finished(), limit)
    # Servers also write "utf-8" or "none" here, or "gzip" for bytes that are not.
    return body


def _members(body: bytes, new_decoder: Callable[[], Any], magic: bytes | None, limit: int) -> bytes:
    """A stream may be several members in a row; other bytes after its end are ignored."""
    parts: list[bytes] = []
    size = 0
    # Each member copies what is left, so their number has to be bounded.
    for _ in range(1000):
        decoder = new_decoder()
        parts.append(decoder.decompress(body, limit - size + 1))
        size += len(parts[-1])
        body = decoder.unused_data
        if size > limit or not decoder.eof or not (magic and body.startswith(magic)):
            return _checked(b"".join(parts), decoder.eof, limit)
    raise FetchError("corrupt compressed reply")


def _checked(inflated: bytes, complete: bool, limit: int) -> bytes:
    if len(inflated) > limit:
        raise too_large(limit)
    if not complete:
        raise FetchError("truncated reply", transient=True)
    return inflated
