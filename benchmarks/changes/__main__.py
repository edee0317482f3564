"""Store real pages, edit some, add noise to all, store them again, and score what is listed.

python -m benchmarks.changes DATA [--part test|tune] [--pages N] [--sites N] [--mistakes]

The rules were written while reading the mistakes of the `tune` hosts, which are half of all hosts.
"""

import argparse
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from random import Random

from benchmarks.changes import noise
from benchmarks.changes.edits import EDITS
from benchmarks.changes.pages import Draft, load
from benchmarks.changes.storing import store_run
from sitevec.features.base.urls import absolute, fingerprint, host_of
from sitevec.features.store.changes import page_changes
from sitevec.features.store.migrations import open_database

SITE_PAGES = 20
EDITED_SHARE = 0.3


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
    source: Source, seed: str, kinds: list[Callable], teasers: list, is_edited: bool
) -> Case:
    """`seed` decides what a template would: where the noise goes, and what it looks like."""
    versions, edit = [], None
    for later in (False, True):
        page = source.draft()
        page.link_lists, page.paragraphs, page.column  # noqa: B018  Found before anything moves.
        if later and is_edited:
            random = Random(f"{seed} {source.url}")
            edit = next(e for e in random.sample(EDITS, len(EDITS)) if e(page, random)).__name__
        for kind in kinds:
            design = Random(f"{seed} {kind.__name__}")
            # A box shows the same on all pages of a site, or something else on each.
            shows = design.choice([seed, source.url])
            kind(
                page,
                noise.Visit(later, design, Random(f"{shows} {kind.__name__} {later}"), teasers),
            )
        versions.append(page.tree.html)
    return Case(source.url, versions, edit, [kind.__name__ for kind in kinds])


def lone_pages(sources: list[Source], teasers: list) -> Iterator[list[Case]]:
    """Each page twice: with noise alone, and with an edit too. It has three kinds of the six."""
    for source in sources:
        for is_edited in (False, True):
            seed = f"{source.url} {is_edited}"
            chosen = Random(seed).sample(noise.NOISE, 3)
            kinds = [kind for kind in noise.NOISE if kind in chosen]
            yield [make_case(source, seed, kinds, teasers, is_edited)]


def whole_sites(
    templates: list[Source], sources: list[Source], teasers: list
) -> Iterator[list[Case]]:
    """A site is one real page as its template, filled with the text of others. It has all noise."""
    for template in templates:
        random = Random(template.url)
        kinds = [noise.notice] * (random.random() < 0.5) + noise.NOISE
        yield [
            make_case(page, template.url, kinds, teasers, random.random() < EDITED_SHARE)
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


def listed_changes(cases: list[Case], seconds: Counter) -> dict[str, list | None]:
    """Two runs, stored as a crawl stores them."""
    with tempfile.TemporaryDirectory() as folder, open_database(f"{folder}/db", create=True) as db:
        for version in (0, 1):
            started = time.process_time()
            run = store_run(db, {case.url: case.versions[version] for case in cases})
            seconds[run] += time.process_time() - started
        with db.reading():
            return {change.url: change.diff for change in page_changes(db, run)}


def score(name: str, sites: Iterator[list[Case]], shows_mistakes: bool) -> None:
    cases, listed, seconds = Counter(), Counter(), Counter()
    for site in sites:
        changes = listed_changes(site, seconds)
        for case in site:
            cases[case.edit] += 1
            listed[case.edit] += case.url in changes
            if shows_mistakes and (case.url in changes) != bool(case.edit):
                shown = f"missed {case.edit}" if case.edit else f"false {changes[case.url]}"
                print(f"  {case.url} {case.noise}\n    {shown[:400]}")
    quiet, alarms = cases.pop(None), listed.pop(None)
    print(
        f"{name}: {listed.total():,} of {cases.total():,} real changes found"
        f" ({listed.total() / cases.total():.1%}); false alarms on {alarms:,} of {quiet:,} pages"
        f" ({alarms / quiet:.1%}). The second run took {seconds[2] / seconds[1]:.1f} times the CPU."
    )
    print("  " + ", ".join(f"{edit} {listed[edit]}/{cases[edit]}" for edit in sorted(cases)))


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
    add("--mistakes", action="store_true", help="print each miss and false alarm")
    options = parser.parse_args()
    sources = read_sources(options.data, options.part, options.pages)
    teasers = teasers_of(sources)
    score("Lone pages", lone_pages(sources, teasers), options.mistakes)
    if options.sites:
        sites = whole_sites(sources[: options.sites], sources, teasers)
        score("Whole sites", sites, options.mistakes)


if __name__ == "__main__":
    main()
