"""Making Twisted pass over the faulty header lines that browsers pass over.

Scrapy skips a line with no colon, but Twisted still fails a reply for `X-Frame-Options : DENY`.
Neither has a hook for that, so we wrap the public method to which the parser hands each header.
"""

import re
from functools import cache
from typing import Any

from twisted.protocols.basic import LineReceiver
from twisted.web.http_headers import Headers

_TOKEN = re.compile(rb"[\w!#$%&'*+.^`|~-]+")
_LENGTH = re.compile(rb"\d[\d, ]*")
_FRAMING = (b"content-length", b"transfer-encoding")
_MAX_LINE_BYTES = 256 * 2**10  # Chromium's limit on all headers together


@cache
def tolerate_faulty_headers() -> None:
    add = Headers.addRawHeader

    def add_mended(self: Headers, name: Any, value: Any) -> None:
        is_raw = isinstance(name, bytes) and isinstance(value, bytes)
        if mended := _mend(name, value) if is_raw else (name, value):
            add(self, *mended)

    Headers.addRawHeader = add_mended  # type: ignore[method-assign]
    LineReceiver.MAX_LENGTH = _MAX_LINE_BYTES


def _mend(name: bytes, value: bytes) -> tuple[bytes, bytes] | None:
    """None for a header to leave out. The parser gives names in lower case."""
    if name == b"transfer-encoding":
        return (name, b"chunked") if b"chunked" in value.lower() else None
    if name == b"content-length":
        return (name, value) if _LENGTH.fullmatch(value) else None
    if name.strip() in _FRAMING:
        # The parser has overlooked this one, and would misread the body. It must fail the reply.
        return name, value
    return (name.strip(), value) if _TOKEN.fullmatch(name.strip()) else None
