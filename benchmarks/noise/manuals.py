"""Debian's HTML manuals, whose main container gives the answer without anyone marking it."""

import random
from collections.abc import Iterator
from pathlib import Path

from benchmarks.noise.datasets import Sample
from sitevec.features.page.blocks import segment
from sitevec.features.page.document import Page

SPHINX = "div[role=main]"
MAIN_CONTAINERS = {
    "click": SPHINX,
    "django": "#yui-main",
    "flask": SPHINX,
    "handbook": "body > div:not(#banner)",
    "jinja": SPHINX,
    "postgresql": "body > div:not(.navheader, .navfooter)",
    "python": SPHINX,
    "werkzeug": SPHINX,
}
PALLETS = ("click", "flask", "jinja", "werkzeug")
TRAINING_PAGES = {"handbook": 70, "flask": 25, "click": 10, "werkzeug": 10, "jinja": 5}
"""The Python, Django and PostgreSQL manuals are kept out of training, to be measured."""


def host(name: str) -> str:
    """Where a manual is published, if a public set has pages of that site too."""
    return f"{name}.palletsprojects.com" if name in PALLETS else name


def manual(sites: Path, name: str, most: int | None = None) -> Iterator[Sample]:
    """The pages of the manual in `sites/name`, or a fixed random choice of them."""
    paths = sorted((sites / name).rglob("*.html"))
    if most is not None:
        paths = random.Random(0).sample(paths, min(most, len(paths)))
    for path in paths:
        html, url = path.read_bytes(), f"https://{host(name)}/{path.relative_to(sites / name)}"
        if main := Page(html, url).tree.css_first(MAIN_CONTAINERS[name]):
            texts = segment(Page(main.html, url)).texts
            yield Sample("manuals", url, html, content="\n".join(texts))


def training_pages(sites: Path) -> Iterator[Sample]:
    for name, count in TRAINING_PAGES.items():
        yield from manual(sites, name, count)
