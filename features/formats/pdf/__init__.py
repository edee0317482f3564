"""A PDF as simple HTML. That is what gets stored, so nothing later needs to know of PDF."""

import json
import re
import subprocess
import sys
from pathlib import Path

from sitevec.features.base.errors import PdfError, import_extra
from sitevec.features.base.limits import MAX_PAGE_BYTES, MAX_PDF_MEMORY
from sitevec.features.page.document import PDF_PROLOGUE

CONTENT_TYPE = "text/html; charset=utf-8"

_SIGNATURE = re.compile(rb"(?:\xef\xbb\xbf)?\s*%PDF-")
_TYPE = re.compile(r"\s*application/(?:x-)?pdf\b", re.IGNORECASE)
_FAILURES = {
    "encrypted": "encrypted PDF, which needs a password",
    "damaged": "damaged PDF",
    "long": f"the PDF has more than {MAX_PAGE_BYTES // 2**20} MiB of text",
    "crashed": f"damaged PDF, or one that needs more than {MAX_PDF_MEMORY // 2**30} GiB to read",
}


def is_pdf(body: bytes, content_type: str = "") -> bool:
    """Told by its first bytes, or by its type, unless they are those of a page."""
    if _SIGNATURE.match(body):
        return True
    return bool(_TYPE.match(content_type)) and not body[:100].lstrip().startswith(b"<")


def check_pdf_extra() -> None:
    import_extra("pypdfium2", "pdf", "reading PDF")


def pdf_to_html(pdf: bytes, url: str) -> bytes:
    """Raises `PdfError` for one that is scanned, encrypted, damaged or too large."""
    from sitevec.features.formats.pdf.writer import write_html

    check_pdf_extra()
    if len(pdf) > MAX_PAGE_BYTES:
        raise PdfError(f"the PDF is larger than {MAX_PAGE_BYTES // 2**20} MiB")
    # PDFium cannot be interrupted or bounded in memory, and is not safe in threads. A child process
    # can, and ends if the wait is interrupted. Its own session keeps a crawl's Ctrl-C from it.
    script = Path(__file__).with_name("reader.py")
    command = [sys.executable, "-P", str(script), str(MAX_PDF_MEMORY), str(MAX_PAGE_BYTES)]
    child = subprocess.run(command, input=pdf, capture_output=True, start_new_session=True)
    document = {"failure": "crashed"} if child.returncode else json.loads(child.stdout)
    if "failure" in document:
        raise PdfError(_FAILURES[document["failure"]])
    return (PDF_PROLOGUE + write_html(document, url)).encode(errors="replace")
