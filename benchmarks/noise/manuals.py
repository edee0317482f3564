"""Debian's HTML manuals, whose own markup gives the answer without anyone marking it.

python -m benchmarks.noise.manuals SITES

This scores the shipped model on the manuals that it has not trained on.
"""

import argparse
import random
from collections.abc import Iterator
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from benchmarks.noise.datasets import Sample
from benchmarks.noise.scores import word_f1
from sitevec.features.noise.verdicts import Noise, judge
from sitevec.features.page.document import Page


class Manual(NamedTuple):
    package: str
    pages: int
    """How many are trained on."""
    main: str = "[role=main]"
    template: str = "script"
    """What is within `main` and is no content."""
    host: str = ""
    """Where it is published, if a public set has pages of that site too."""


_DOCBOOK = "body", ".navheader, .navfooter"
_PALLETS = "palletsprojects.com"
MANUALS = {
    "apache": Manual("apache2-doc", 10, "#page-content", "#quickview, .toplang", "apache.org"),
    "aptitude": Manual("aptitude-doc-ja", 10, *_DOCBOOK),
    "attrs": Manual("python-attr-doc", 6),
    "click": Manual("python-click-doc", 6, host=_PALLETS),
    "cmake": Manual("cmake-doc", 14, host="cmake.org"),
    "cppunit": Manual("libcppunit-doc", 10, "body", "body > table, #nav-path, .summary"),
    "exim": Manual("exim4-doc-html", 6, "#chapter"),
    "flask": Manual("python-flask-doc", 14, host=_PALLETS),
    "glib": Manual("libglib2.0-doc", 8, "body", ".navigation, .footer"),
    "handbook": Manual("debian-handbook", 50, "body > div:not(#banner)"),
    "javadoc": Manual("libcommons-lang3-java-doc", 10, host="apache.org"),
    "jinja": Manual("python-jinja2-doc", 3, host=_PALLETS),
    "markdown": Manual("python-markdown-doc", 6),
    "mkdocs": Manual("mkdocs-doc", 6, host="mkdocs.org"),
    "octave": Manual("octave-doc", 12, "body", "div.header"),
    "qt": Manual("qtbase5-doc-html", 10, ".mainContent", ".sidebar", "qt.io"),
    "sqlalchemy": Manual("python-sqlalchemy-doc", 10, host="sqlalchemy.org"),
    "werkzeug": Manual("python-werkzeug-doc", 6, host=_PALLETS),
    "django": Manual("python-django-doc", 0, "#yui-main"),
    "postgresql": Manual("postgresql-doc-15", 0, *_DOCBOOK),
    "python": Manual("python3.11-doc", 0),
}
MAX_TRAINING_BYTES = 150_000


def is_trainable(html: bytes) -> bool:
    """Long pages would take most of the training's time, and a redirect has no template."""
    return len(html) < MAX_TRAINING_BYTES and b'http-equiv="refresh"' not in html.lower()


def manual(sites: Path, name: str, most: int | None = None) -> Iterator[Sample]:
    """The pages of the manual in `sites/name`, or a fixed random choice of them."""
    paths, about = sorted((sites / name).rglob("*.html")), MANUALS[name]
    if about.pages:
        paths = [path for path in paths if path.is_file() and is_trainable(path.read_bytes())]
    if most is not None:
        paths = random.Random(0).sample(paths, min(most, len(paths)))
    for path in paths:
        url = f"https://{about.host or name}/{path.relative_to(sites / name)}"
        html = path.read_bytes()
        if main := Page(html, url).tree.css_first(about.main):
            for part in reversed(main.css(about.template)):
                part.decompose()
            texts = Page(main.html, url).layout.texts
            yield Sample("manuals", url, html, content="\n".join(texts))


def training_pages(sites: Path) -> Iterator[Sample]:
    for name, about in MANUALS.items():
        yield from manual(sites, name, about.pages)


def keeps_header(texts: list[str], kept: list[bool], content: list[str]) -> bool:
    """Whether any block that stands before the content is kept."""
    starts = (i for i in range(len(texts)) if texts[i : i + len(content)] == content)
    return any(kept[: next(starts)])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sites", type=Path, help="the folder that holds the manuals")
    parser.add_argument("--pages", type=int, default=300)
    args = parser.parse_args()
    for name in (name for name, about in MANUALS.items() if not about.pages):
        scores, headers = [], []
        for sample in manual(args.sites, name, args.pages):
            page = sample.page()
            verdicts = judge(page, page.layout, Noise.MODEL)
            scores.append(word_f1(verdicts.content, sample.content))
            headers.append(
                keeps_header(page.layout.texts, verdicts.kept, sample.content.split("\n"))
            )
        print(
            f"{name}: F1 {fmean(scores):.3f}, header kept on {fmean(headers):.1%} of {len(scores)}"
        )


if __name__ == "__main__":
    main()
