"""Read a PDF's lines with PDFium: `python reader.py MEMORY CHARACTERS <PDF >JSON`.

It is run as a script and imports nothing of sitevec, so that it starts quickly.
"""

import ctypes
import json
import math
import re
import resource
import sys
from collections.abc import Iterator
from contextlib import closing, suppress
from typing import Any

import pypdfium2
from pypdfium2 import raw

_CPU_SECONDS = 600  # in case the process that waits for this one was killed
_MAX_URL_BYTES = 8192
# Not one that goes on in the next line, since its start would be a link to somewhere else.
_WRITTEN_URL = re.compile(r'https?://[^\s<>"\ufffe]++(?!\ufffe|(?<=[-./_])\r\n[a-z0-9~])')


def read(pdf: bytes, characters: int) -> dict[str, Any]:
    try:
        document = pypdfium2.PdfDocument(pdf)
    except pypdfium2.PdfiumError as error:
        is_encrypted = error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY)
        return {"failure": "encrypted" if is_encrypted else "damaged"}
    pages = []
    for number in range(len(document)):
        # A viewer shows the other pages of a file in which one is damaged.
        with suppress(pypdfium2.PdfiumError), closing(document[number]) as page:
            text = page.get_textpage()
            links = list(_links(document, page, text))
            characters -= text.count_chars() + sum(len(url + anchor) for url, anchor in links)
            if characters < 0:
                return {"failure": "long"}
            has_image = any(page.get_objects([raw.FPDF_PAGEOBJ_IMAGE]))
            pages.append({"lines": list(_lines(text)), "links": links, "has_image": has_image})
    info = {}
    for key in ("Title", "Author", "Subject", "CreationDate", "ModDate"):
        with suppress(UnicodeError):
            info[key] = document.get_metadata_value(key)
    return {"info": info, "pages": pages} if pages else {"failure": "damaged"}


def _lines(page: Any) -> Iterator[tuple[str, float, float, float]]:
    """Each line's text and font size, and the heights at which it begins and ends.

    Those differ where PDFium has joined two lines at a hyphen.
    """
    offset = 0
    for line in page.get_text_range(errors="replace").split("\r\n"):
        units = len(line.encode("utf-16-le")) // 2
        if line.strip():
            first = offset + len(line) - len(line.lstrip())
            last = offset + units - 1 - (len(line) - len(line.rstrip()))
            places = (first, (first + last) // 2, last)
            chars = [raw.FPDFText_GetCharIndexFromTextIndex(page, place) for place in places]
            # The median is neither that of a large initial nor that of a footnote's mark.
            size = sorted(_size(page, char) for char in chars)[1]
            yield line, size, _height(page, chars[0]), _height(page, chars[-1])
        offset += units + 2


def _size(page: Any, char: int) -> float:
    matrix = raw.FS_MATRIX()
    raw.FPDFText_GetMatrix(page, char, matrix)
    return float(
        round(abs(raw.FPDFText_GetFontSize(page, char)) * math.hypot(matrix.c, matrix.d), 1)
    )


def _height(page: Any, char: int) -> float:
    x, y = ctypes.c_double(), ctypes.c_double()
    raw.FPDFText_GetCharOrigin(page, char, x, y)
    return round(y.value, 1)


def _links(document: Any, page: Any, text: Any) -> Iterator[tuple[str, str]]:
    """Each link's URL and text. A URL that is only written out counts too, as in a viewer."""
    position, link, box = ctypes.c_int(), raw.FPDF_LINK(), raw.FS_RECTF()
    buffer, seen = ctypes.create_string_buffer(_MAX_URL_BYTES), set()
    while raw.FPDFLink_Enumerate(page, position, ctypes.byref(link)):
        action = raw.FPDFLink_GetAction(link)
        if 1 < raw.FPDFAction_GetURIPath(document, action, buffer, len(buffer)) <= len(buffer):
            raw.FPDFLink_GetAnnotRect(link, box)
            bottom, top = sorted((box.bottom, box.top))
            anchor = text.get_text_bounded(box.left, bottom, box.right, top)
            seen.add(url := buffer.value.decode(errors="replace"))
            yield url, anchor
    for written in _WRITTEN_URL.findall(text.get_text_range()):
        url = written.rstrip(".,;:!?'’”]" + ")" * ("(" not in written))
        # A link that is wrapped may show only the start of its URL on the first line.
        if not any(each.startswith(url) for each in seen):
            yield url, url


if __name__ == "__main__":
    memory, most = map(int, sys.argv[1:])
    limits = {
        resource.RLIMIT_AS: memory,
        resource.RLIMIT_CPU: _CPU_SECONDS,
        resource.RLIMIT_CORE: 0,
    }
    for kind, limit in limits.items():
        with suppress(ValueError):  # The limit is lower already, or macOS does not have it.
            resource.setrlimit(kind, (limit, limit))
    json.dump(read(sys.stdin.buffer.read(), most), sys.stdout)
