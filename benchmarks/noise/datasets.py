"""Four public sets of pages with their main content marked, in their published layouts.

wcxb: WCXB 1.0, development split, by Murrough Foley (CC BY 4.0).
articles: part of Zyte's article extraction benchmark (MIT).
snippets: part of trafilatura's evaluation set, by Adrien Barbaresi and contributors.
more: part of magic-html's benchmark, by OpenDataLab (Apache 2.0), and of Fundus's test pages (MIT).
"""

import gzip
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from sitevec.features.page.document import Page

STATED_PRICE = re.compile(
    rb'(?:"price"\s*:\s*"?|price:amount"\s+content=")([1-9]\d*(?:\.\d+)?)[",}\s]'
)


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
    price: str = ""
    """A product's price, as its page states it for search engines."""

    def page(self) -> Page:
        return Page(self.html, self.url)


def wcxb(data: Path) -> Iterator[Sample]:
    for path in sorted((data / "wcxb/dev/ground-truth").glob("*.json")):
        answer = json.loads(path.read_bytes())
        html = gzip.decompress((data / f"wcxb/dev/html/{path.stem}.html.gz").read_bytes())
        page_type = answer["_internal"]["page_type"]["primary"]
        price = STATED_PRICE.search(html) if page_type == "product" else None
        yield Sample(
            "wcxb",
            answer.get("url") or "https://unknown.invalid/",
            html,
            content=answer["ground_truth"].get("main_content") or "",
            page_type=page_type,
            price=price[1].decode() if price else "",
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


def more(data: Path) -> Iterator[Sample]:
    for answer in map(json.loads, (data / "more/truth.jsonl").read_bytes().splitlines()):
        html = (data / "more/html" / answer["file"]).read_bytes()
        yield Sample("more", answer["url"], html, answer["main_content"], page_type=answer["kind"])


def load(data: Path) -> Iterator[Sample]:
    return chain(wcxb(data), articles(data), snippets(data), more(data))
