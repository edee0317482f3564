"""Decompressing responses, sitemaps and saved pages, without ever holding much past a limit."""

import gzip
import zlib
from contextlib import suppress
from io import BytesIO

import brotli

from sitevec.crawler.web.errors import FetchError
from sitevec.features.store import causes
from sitevec.features.store.compression import zstd

ACCEPT_ENCODING = "gzip, br, zstd"


def inflate(body: bytes, content_encoding: str, limit: int) -> bytes:
    """Stops once the result is longer than `limit`. Raises `FetchError` for a damaged body."""
    try:
        for coding in reversed(content_encoding.lower().split(",")):
            if len(body := body and _inflate(body, coding.strip(), limit + 1)) > limit:
                break
    except EOFError:
        raise FetchError(causes.TRUNCATED, transient=True) from None
    except (zlib.error, zstd.ZstdError, brotli.error):
        cause = causes.BAD_BODY.about("corrupt compressed reply")
        raise FetchError(cause, transient=True) from None
    return body


def _inflate(body: bytes, coding: str, size: int) -> bytes:
    match coding:
        case "gzip" | "x-gzip" if b"\x1f\x8b".startswith(body[:2]):
            file, inflated = gzip.GzipFile(fileobj=BytesIO(body)), bytearray()
            # Like a browser, ignore the bytes that some servers print after the end.
            with suppress(gzip.BadGzipFile):
                while len(inflated) < size and (chunk := file.read1(2**16)):
                    inflated += chunk
            result, complete = bytes(inflated), file.mtime is not None
        case "zstd":
            return zstd.ZstdFile(BytesIO(body)).read(size)
        case "deflate":
            # Servers disagree on whether "deflate" has zlib's header.
            wrapped = body[0] & 0x0F == 8 and int.from_bytes(body[:2]) % 31 == 0
            stream = zlib.decompressobj(15 if wrapped else -15)
            result, complete = stream.decompress(body, size), stream.eof
        case "br":
            decoder = brotli.Decompressor()
            result = decoder.process(body, output_buffer_limit=size)
            complete = decoder.is_finished()
        case _:
            # Servers also write "utf-8" or "none" here, or "gzip" for bytes that are not.
            return body
    if len(result) < size and not complete:
        raise EOFError
    return result
