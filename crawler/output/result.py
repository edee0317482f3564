"""What passes between a command and the sitevec process that started it, beyond its status."""

import json
import os
import sys
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

# Environment variables.
RESULT_FILE = "SITEVEC_RESULT_FILE"
WATCHED = "SITEVEC_WATCHED"  # stderr is passed on to a terminal or a notebook


def report_result(line: str | None = None, **details: Any) -> None:
    """`line` is the summary or the error, for people."""
    if path := os.environ.get(RESULT_FILE):
        with suppress(OSError), Path(path).open("a") as file:
            print(json.dumps(details | ({"line": line} if line else {})), file=file)


def read_result(reports: Iterable[str]) -> dict[str, Any]:
    """A later report overrides an earlier one. One that a full disk cut short is left out."""
    whole = (json.loads(each) for each in reports if each.endswith("\n"))
    return {name: value for report in whole for name, value in report.items()}


def is_watched() -> bool:
    """Whether stderr can show a line that is redrawn."""
    return sys.stderr.isatty() or WATCHED in os.environ
