"""Feature groups of a user's own."""

import os
import time


def title_length(page):
    return {"characters": len(page.title)}


def slow_title(page):
    time.sleep(0.03)
    return [page.title]


def spin_on_slow_pages(page):
    while page.url.endswith("/slow"):
        pass
    return []


def process_id(page):
    return [str(os.getpid())]


def fail_on_page_40(page):
    return [str(1 / (not page.url.endswith("/40")))]
