"""Making Twisted pass over the faulty header lines that browsers pass over.

Scrapy skips a line with no colon, but Twisted still fails a reply for `X-Frame-Options : DENY`.
Neither has a hook for that, so we wrap the method that receives each header.
"""

import re
from functools import cache
from typing import Any

_TOKEN = re.compile(rb"[\w!#$%&'*+.^`|~-]+")
_LENGTH = re.compile(rb"\d[\d, ]*")
_MAX_LINE_BYTES = 256 * 2**10  # Chromium's limit on all headers together


@cache
def tolerate_faulty_headers() -> None:
    from twisted.web._newclient import HTTPClientParser

    parser: Any = HTTPClientParser
    receive = parser.headerReceived

    def receive_mended(self: Any, name: bytes, value: bytes) -> None:
        if mended := _mend(name.strip().lower(), value):
            receive(self, *mended)

    parser.headerReceived, parser.MAX_LENGTH = receive_mended, _MAX_LINE_BYTES


def _mend(name: bytes, value: bytes) -> tuple[bytes, bytes] | None:
    """None for a header to leave out."""
    if name == b"transfer-encoding":
        return (name, b"chunked") if b"chunked" in value.lower() else None
    if name == b"content-length" and not _LENGTH.fullmatch(value):
        return None
    return (name, value) if _TOKEN.fullmatch(name) else None
