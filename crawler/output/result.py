"""How a command tells the sitevec process that started it what came of it, beyond its status."""

import os
from contextlib import suppress
from pathlib import Path

RESULT_FILE = "SITEVEC_RESULT_FILE"  # an environment variable


def report_result(line: str) -> None:
    if path := os.environ.get(RESULT_FILE):
        with suppress(OSError):
            Path(path).write_text(line, "utf-8", "replace")
