"""Store real pages, edit some, add noise to all, store them again, and score what is listed.

python -m benchmarks.changes DATA [--part test|tune] [--pages N] [--sites N] [--mistakes]

The rules were written while reading the mistakes of the `tune` hosts, which are half of all hosts.
"""

import argparse
import tempfile
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from random import Random

from benchmarks.changes import noise
from benchmarks.changes.edits import EDITS
from benchmarks.changes.look_alikes import LOOK_ALIKES
from benchmarks.changes.pages import Draft, load
from benchmarks.changes.storing import store_run
from sitevec.features.base.urls import absolute, fingerprint, host_of
from sitevec.features.changes.records import RunChanges
from sitevec.features.upgrades.opening import open_database

SITE_PAGES = 20
EDITED_SHARE = 0.3
VISITS = 6  # the first download, and five that each find the same place edited


@dataclass(frozen=True)
class Source:
    url: str
    html: str
    content: str

    def draft(self) -> Draft:
        return Draft(self.html, self.url, self.content)


@dataclass(frozen=True)
class Case:
    url: str
    versions: list[str]
    edit: str | None
    noise: list[str]


def make_case(
    source: Source,
    seed: str,
    kinds: list[Callable],
    teasers: list,
    is_edited: bool,
    visits: int = 2,
) -> Case:
    """`seed` decides what a template would: where the noise goes, and what it looks like."""
    versions, edit = [], None
    for visit in range(visits):
        page = source.draft()
        page.link_lists, page.paragraphs, page.column  # noqa: B018  Found before anything moves.
        random = Random(f"{seed} {source.url}")
        if is_edited and visits > 2:
            edits = random.sample(LOOK_ALIKES, len(LOOK_ALIKES))
            edit = next(e for e in edits if e(page, visit, random)).__name__
        elif is_edited and visit:
            edit = next(e for e in random.sample(EDITS, len(EDITS)) if e(page, random)).__name__
        for kind in kinds:
            design = Random(f"{seed} {kind.__name__}")
            # A box shows the same on all pages of a site, or something else on each.
            day = Random(f"{design.choice([seed, source.url])} {kind.__name__} {visit}")
            kind(page, noise.Visit(visit > 0, design, day, teasers))
        versions.append(page.tree.html)
    return Case(source.url, versions, edit, [kind.__name__ for kind in kinds])


def lone_pages(sources: list[Source], teasers: list, visits: int = 2) -> Iterator[list[Case]]:
    """Each page twice: with noise alone, and with an edit too. It has three kinds of noise."""
    for source in sources:
        for is_edited in (False, True):
            seed = f"{source.url} {is_edited}"
            chosen = Random(seed).sample(noise.NOISE, 3)
            kinds = [kind for kind in noise.NOISE if kind in chosen]
            # An edit that is found only by a false alarm is not found, so look-alikes come alone.
            kinds = [] if is_edited and visits > 2 else kinds
            if is_edited or visits == 2:
                yield [make_case(source, seed, kinds, teasers, is_edited, visits)]


def whole_sites(
    templates: list[Source], sources: list[Source], teasers: list, visits: int = 2
) -> Iterator[list[Case]]:
    """A site is one real page as its template, filled with the text of others. It has all noise."""
    for template in templates:
        random = Random(template.url)
        kinds = [noise.notice] * (random.random() < 0.5) + noise.NOISE
        yield [
            make_case(page, template.url, kinds, teasers, random.random() < EDITED_SHARE, visits)
            for number, donor in enumerate(random.sample(sources, SITE_PAGES))
            if (page := refilled(template, donor, number))
        ]


def refilled(template: Source, donor: Source, number: int) -> Source | None:
    page, texts = template.draft(), [node.text_content for node in donor.draft().prose]
    for place, node in enumerate(page.prose):
        node.replace_with(texts[place] if place < len(texts) else " ")
    url = f"https://{host_of(template.url)}/page-{number}"
    source = Source(url, page.tree.html, template.content + donor.content)
    return source if source.draft().prose else None


def listed_changes(cases: list[Case], seconds: Counter) -> Iterator[dict[str, list]]:
    """For each run after the first, stored as a crawl stores it, what is told of each page."""
    with tempfile.TemporaryDirectory() as folder, open_database(f"{folder}/db", create=True) as db:
        for visit in range(len(cases[0].versions)):
            started = time.process_time()
            run = store_run(db, {case.url: case.versions[visit] for case in cases})
            seconds[run] += time.process_time() - started
            told = defaultdict(list)
            with db.reading():
                for change in RunChanges(db, run).of_pages(noise=True, terms=False):
                    told[change.url].append((change.reason, change.passages))
            if visit:
                yield told


def score(name: str, sites: Iterator[list[Case]], shows_mistakes: bool) -> None:
    cases, listed, seconds = Counter(), Counter(), Counter()
    for site in filter(None, sites):
        for visit, told in enumerate(listed_changes(site, seconds), 1):
            for case in site:
                own = [passages for reason, passages in told[case.url] if reason is None]
                keys = [case.edit, visit] if case.edit else [None]
                cases.update(keys)
                listed.update(keys if own else [])
                if shows_mistakes and bool(own) != bool(case.edit):
                    shown = f"missed {case.edit} {told[case.url]}" if case.edit else f"false {own}"
                    print(f"  {case.url} {case.noise}\n    {shown[:700]}")
    edits = sorted(key for key in cases if isinstance(key, str))
    found, made = (sum(counts[edit] for edit in edits) for counts in (listed, cases))
    print(f"{name}: {found:,} of {made:,} real changes found ({found / made:.1%}).")
    if quiet := cases[None]:
        print(
            f"  False alarms on {listed[None]:,} of {quiet:,} pages ({listed[None] / quiet:.1%})."
        )
    print(f"  The second run took {seconds[2] / seconds[1]:.1f} times the first's CPU.")
    for keys in (edits, [visit for visit in range(1, VISITS) if cases[visit] and cases[2]]):
        if keys:
            print("  " + ", ".join(f"{key}: {listed[key]}/{cases[key]}" for key in keys))


def read_sources(data: Path, part: str, most: int | None) -> list[Source]:
    samples = [
        sample
        for sample in load(data)
        if absolute(sample.url)
        and fingerprint(host_of(absolute(sample.url))) % 2 == (part == "test")
    ]
    Random(0).shuffle(samples)
    sources = (Source(absolute(s.url), s.page().html, s.content) for s in samples[:most])
    return [source for source in sources if source.draft().prose]


def teasers_of(sources: list[Source]) -> list[tuple[str, str]]:
    pages = (source.draft() for source in sources[:100])
    return [
        (page.after_headline[0].text(strip=True), page.prose[-1].text(strip=True)[:140])
        for page in pages
        if page.after_headline
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("data", type=Path)
    add("--part", choices=("test", "tune"), default="test")
    add("--pages", type=int, help="read no more than so many")
    add("--sites", type=int, default=50)
    add("--only", nargs="+", choices=("lone", "sites", "lone-repeated", "sites-repeated"))
    add("--mistakes", action="store_true", help="print each miss and false alarm")
    options = parser.parse_args()
    sources = read_sources(options.data, options.part, options.pages)
    teasers = teasers_of(sources)
    templates, few = sources[: options.sites], sources[: options.sites // 5]
    parts = {
        "lone": lone_pages(sources, teasers),
        "sites": whole_sites(templates, sources, teasers),
        "lone-repeated": lone_pages(sources[::2], teasers, VISITS),
        "sites-repeated": whole_sites(few, sources, teasers, VISITS),
    }
    for name in options.only or parts:
        score(name, parts[name], options.mistakes)


if __name__ == "__main__":
    main()
