"""A seeds file to text, or a refusal that says what the file is."""

import re
from pathlib import Path

from sitevec.features.base.errors import InputError
from sitevec.features.html.encoding import decode

MAX_FILE_BYTES = 64 * 2**20

_NOT_TEXT = {
    (b"PK\x03\x04", b"\xd0\xcf\x11\xe0"): "it is no .xlsx workbook; save it as CSV or .xlsx",
    (b"\x1f\x8b", b"\xfd7zXZ", b"\x28\xb5\x2f\xfd"): "it is compressed; unpack it first",
    (b"%PDF-", b"{\\rtf"): "it is a formatted document; save it as plain text",
}
_MARKUP = re.compile(r"\s*<(\?xml|!doctype|html|urlset|sitemapindex|rss|feed)\b", re.IGNORECASE)
_JSON = re.compile(r'\s*(\[\s*["{]|\{\s*")')


def read_bytes(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise InputError(f"cannot read it: {error.strerror}") from None
    if len(data) > MAX_FILE_BYTES:
        raise InputError(f"it is larger than {MAX_FILE_BYTES // 2**20} MiB")
    return data


def to_text(data: bytes) -> str:
    """A file's text, with every kind of line ending made a newline."""
    for signatures, cause in _NOT_TEXT.items():
        if data.startswith(signatures):
            raise InputError(cause)

    text = decode(data).rstrip("\0\x1a")  # DOS ends a file with Ctrl-Z.
    if control := re.search(r"[\0-\x08\x0e-\x1f]", text):
        line = text.count("\n", 0, control.start()) + 1
        raise InputError(f"it is not plain text: line {line} holds the character {control[0]!r}")
    if _MARKUP.match(text):
        raise InputError("it is HTML or XML; give the URL of a page, sitemap or feed as the seed")
    if _JSON.match(text):
        raise InputError("it is JSON; give a URL on each line, or CSV")
    return re.sub(r"\r\r?\n|[\r\x0b\x0c\x85\u2028\u2029]", "\n", text.replace("\ufeff", ""))
