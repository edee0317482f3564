"""Score `metadata` and trafilatura on the pages whose date or author is labelled.

python -m benchmarks.metadata DATA

DATA holds `wcxb` (WCXB 1.0 by Murrough Foley, CC BY 4.0) and `more`, of which Fundus's test pages
(MIT) are labelled. A date is right when its day is, and an author when the F1 of the words is 0.6
or more. The rules were written while looking at the "development" half of the domains only.
"""

import argparse
import gzip
import json
import re
import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import trafilatura
from xxhash import xxh3_64_intdigest

from sitevec.features import extract
from sitevec.features.base.urls import domain_of, host_of

Answer = tuple[str | None, str | None]  # the date and the author


class Sample(NamedTuple):
    dataset: str
    url: str
    path: Path
    date: str | None
    author: str | None

    @property
    def part(self) -> str:
        domain = domain_of(host_of(self.url))
        return "held out" if xxh3_64_intdigest(domain.encode()) % 2 else "development"

    def read(self) -> bytes:
        data = self.path.read_bytes()
        return gzip.decompress(data) if self.path.suffix == ".gz" else data


def samples(data: Path) -> Iterator[Sample]:
    for path in sorted((data / "wcxb/dev/ground-truth").glob("*.json")):
        answer = json.loads(path.read_bytes())
        url, truth = answer.get("url") or "https://unknown.invalid/", answer["ground_truth"]
        page = data / f"wcxb/dev/html/{path.stem}.html.gz"
        yield Sample("wcxb", url, page, truth.get("publish_date"), truth.get("author"))
    for truth in map(json.loads, (data / "more/truth.jsonl").read_bytes().splitlines()):
        if truth["source"] == "fundus":
            page, authors = data / "more/html" / truth["file"], " ".join(truth.get("authors") or ())
            yield Sample("Fundus", truth["url"], page, truth.get("published"), authors)


def with_sitevec(html: bytes, url: str) -> Answer:
    found = extract(html, url).metadata
    return found["published"], found["author"]


def with_trafilatura(html: bytes, url: str) -> Answer:
    found = trafilatura.extract_metadata(html, default_url=url)
    return found.date, found.author


def is_same_author(found: str | None, label: str) -> bool:
    ours, theirs = (Counter(re.findall(r"\w+", text.lower())) for text in (found or "", label))
    return 2 * (ours & theirs).total() >= 0.6 * (ours.total() + theirs.total())


def marks(sample: Sample, date: str | None, author: str | None) -> Iterator[tuple[str, bool]]:
    if sample.date:
        yield "right date", date == sample.date[:10]
        yield "wrong date", date not in (None, sample.date[:10])
    else:
        yield "date, unlabelled", date is not None
    if sample.author:
        yield "right author", is_same_author(author, sample.author)
        yield "wrong author", bool(author) and not is_same_author(author, sample.author)
    else:
        yield "author, unlabelled", author is not None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    tools = {"sitevec": with_sitevec, "trafilatura": with_trafilatura}
    table: dict[tuple[str, ...], dict[str, list[bool]]] = defaultdict(lambda: defaultdict(list))
    seconds = dict.fromkeys(tools, 0.0)
    pages = list(samples(parser.parse_args().data))
    for sample in pages:
        html = sample.read()
        for name, tool in tools.items():
            start = time.process_time()
            answer = tool(html, sample.url)
            seconds[name] += time.process_time() - start
            for measure, mark in marks(sample, *answer):
                table[measure, sample.dataset, sample.part][name].append(mark)
    for row, found in sorted(table.items()):
        shares = (f"{name} {sum(each) / len(each):.3f}" for name, each in found.items())
        print("{:20}{:8}{:13}".format(*row), f"{len(found['sitevec']):4} pages", *shares, sep="  ")
    for name, total in seconds.items():
        print(f"{name}: {1000 * total / len(pages):.0f} ms of CPU a page")


if __name__ == "__main__":
    main()
