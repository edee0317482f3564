"""The seeds in an Excel workbook (.xlsx)."""

import logging
import warnings
from datetime import datetime, time
from io import BytesIO
from zipfile import ZipFile

from sitevec.crawler.web.seeds.address import Seed
from sitevec.crawler.web.seeds.columns import Row, has_url, seeds_in_rows
from sitevec.features.base.errors import InputError, SitevecError, import_extra

logger = logging.getLogger(__name__)

MAX_UNPACKED_BYTES = 512 * 2**20


def is_workbook(data: bytes) -> bool:
    return data.startswith(b"PK\x03\x04") and b"xl/workbook.xml" in data


def seeds_in_workbook(data: bytes) -> list[Seed]:
    """Those of the visible sheet that has the most rows with a URL."""
    try:
        sheets = _sheets(data)
    except SitevecError:
        raise
    except Exception:  # openpyxl passes on whatever the zip and XML readers raise.
        raise InputError("it is a damaged workbook; save it again, or as CSV") from None
    urls = {name: count for name, rows in sheets.items() if (count := sum(map(has_url, rows)))}
    if not urls:
        return []
    best = max(urls, key=urls.__getitem__)
    if others := [repr(name) for name in urls if name != best]:
        logger.warning("the seeds are those of the sheet %r, not of %s", best, ", ".join(others))
    try:
        return list(seeds_in_rows(sheets[best]))
    except InputError as error:
        raise InputError(f"sheet {best!r}, {error}") from None


def _sheets(data: bytes) -> dict[str, list[Row]]:
    openpyxl = import_extra("openpyxl", "xlsx", "a workbook of seeds")
    if sum(part.file_size for part in ZipFile(BytesIO(data)).infolist()) > MAX_UNPACKED_BYTES:
        raise InputError(f"it unpacks to more than {MAX_UNPACKED_BYTES // 2**20} MiB")
    sheets = {}
    with warnings.catch_warnings(action="ignore"):  # about styles and features that are not read
        for sheet in openpyxl.load_workbook(BytesIO(data), read_only=True, data_only=True):
            if sheet.sheet_state == "visible":
                sheet.reset_dimensions()  # Some programs state a wrong size, which would cut rows.
                rows = (Row(n, list(map(_text, row))) for n, row in enumerate(sheet.values, 1))
                sheets[sheet.title] = [row for row in rows if not _is_blank_or_comment(row)]
    return sheets


def _is_blank_or_comment(row: Row) -> bool:
    return not any(row.cells[1:]) and row.cell(0)[:1] in ("", "#")


def _text(value: object) -> str:
    """A cell as a CSV export of it reads, but with dates in ISO form."""
    match value:
        case None:
            return ""
        case bool():
            return str(value).upper()
        case float():
            return f"{value:.15g}"
        case datetime() if value.time() == time.min:
            return str(value.date())
    return str(value).strip()
