"""Three public sets of pages with their main content marked, in their published layouts.

wcxb: WCXB 1.0, development split, by Murrough Foley (CC BY 4.0).
articles: part of Zyte's article extraction benchmark (MIT).
snippets: part of trafilatura's evaluation set, by Adrien Barbaresi and contributors.
"""

import gzip
import json
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from sitevec.features.html.page import Page


@dataclass(frozen=True)
class Sample:
    """A page and its answer: either the whole `content`, or snippets wanted and unwanted."""

    dataset: str
    url: str
    html: bytes
    content: str = ""
    wanted: tuple[str, ...] = ()
    unwanted: tuple[str, ...] = ()
    page_type: str = ""

    def page(self) -> Page:
        return Page(self.html, self.url)


def wcxb(data: Path) -> Iterator[Sample]:
    for path in sorted((data / "wcxb/dev/ground-truth").glob("*.json")):
        answer = json.loads(path.read_bytes())
        yield Sample(
            "wcxb",
            answer.get("url") or "https://unknown.invalid/",
            gzip.decompress((data / f"wcxb/dev/html/{path.stem}.html.gz").read_bytes()),
            content=answer["ground_truth"].get("main_content") or "",
            page_type=answer["_internal"]["page_type"]["primary"],
        )


def articles(data: Path) -> Iterator[Sample]:
    for name, answer in json.loads((data / "articles/ground-truth.json").read_bytes()).items():
        html = gzip.decompress((data / f"articles/html/{name}.html.gz").read_bytes())
        yield Sample("articles", answer["url"], html, content=answer["articleBody"])


def snippets(data: Path) -> Iterator[Sample]:
    for url, answer in json.loads((data / "snippets/evaldata.json").read_bytes()).items():
        yield Sample(
            "snippets",
            # Some keys are KIND::FILE, not a URL. The pages of one kind count as one site.
            url if "://" in url else f"https://{url.replace('::', '/')}",
            (data / "snippets/eval" / answer["file"]).read_bytes(),
            wanted=tuple(answer["with"]),
            unwanted=tuple(answer["without"]),
        )


def load(data: Path) -> Iterator[Sample]:
    return chain(wcxb(data), articles(data), snippets(data))
