"""Feature groups of a user's own."""

import os
import time
from pathlib import Path


def title_length(page):
    return {"characters": len(page.title)}


def slow_title(page):
    """Waits at the last page of `tree(100)` while there is a file named "hold"."""
    while page.url.endswith("/p99") and Path("hold").exists():
        time.sleep(0.02)
    return [page.title]


def spin_on_slow_pages(page):
    while page.url.endswith("/slow"):
        pass
    return []


def process_id(page):
    return [str(os.getpid())]


def fail_on_page_40(page):
    return [str(1 / (not page.url.endswith("/40")))]
