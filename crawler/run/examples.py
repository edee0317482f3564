"""The `examples` and `counterexamples` arguments: queueing their pages, and reporting on them."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

from sitevec.crawler.config.arguments import Arguments
from sitevec.crawler.frontier.leases import (
    COUNTEREXAMPLE_RANK,
    EXAMPLE_RANK,
    NO_SEED,
    OUTSIDE_EXAMPLE_RANK,
    SEED_RANK,
    Candidate,
    example_key,
)
from sitevec.crawler.frontier.policies.traps import too_long
from sitevec.crawler.frontier.tables import url_table
from sitevec.crawler.output.runs import shortened
from sitevec.crawler.output.terminal import counted, say
from sitevec.crawler.web.scope import Scope, ScopeKind
from sitevec.crawler.web.seeds import Seed, distinct_seeds, read_list
from sitevec.features.base.errors import InputError
from sitevec.features.base.urls import host_of, url_key
from sitevec.features.spreadsheets.columns import ListEntry
from sitevec.features.store import causes
from sitevec.features.store.database import Database
from sitevec.features.store.runs import Run
from sitevec.features.store.urls import Result

_MOST = 1000  # Every worker keeps them all in memory.
_FAILURES_SHOWN = 10


@dataclass(frozen=True)
class StartPages:
    """The pages that a crawl's arguments name. Each dict is by URL key."""

    lines: list[ListEntry]  # of the seeds, or of the examples if there are none
    seeds: dict[int, Seed]  # with the examples that are in their scope
    examples: dict[int, Seed]
    counterexamples: dict[int, Seed]

    @classmethod
    def read(cls, arguments: Arguments) -> Self:
        name = "seeds" if arguments.seeds else "examples"
        if not (text := getattr(arguments, name)):
            raise InputError("no seeds: add -a seeds=URL, or -a seeds=FILE")
        seeds = _by_key(lines := read_list(text, name))
        examples = _read(arguments.examples, "examples")
        unwanted = _read(arguments.counterexamples, "counterexamples")
        if both := [each.url for key, each in examples.items() if key in unwanted]:
            raise InputError(f"{both[0]} is in both examples and counterexamples")
        if unwanted and not (examples or arguments.topic):
            examples = {key: seeds[key] for key in list(seeds)[:_MOST] if key not in unwanted}
        # In these two kinds of crawl, a further seed would be a further site.
        if examples and not (arguments.scope is ScopeKind.SITE or arguments.max_pages_per_seed):
            urls = [seed.url for seed in seeds.values()]
            scope = Scope(arguments.scope, urls, arguments.allow, arguments.deny)
            for key, each in examples.items():
                if scope.contains(each.url):
                    seeds.setdefault(key, replace(each, labels={}))
        return cls(lines, seeds, examples, unwanted)

    def spelled_out(self, arguments: Arguments) -> Arguments:
        """With URLs in place of files and without logins, as the run's record keeps them."""
        wanted, unwanted = (
            " ".join(each.url for each in pages.values()) or None
            for pages in (self.examples, self.counterexamples)
        )
        return replace(arguments, examples=wanted, counterexamples=unwanted)

    def candidates(self) -> list[Candidate]:
        found = [
            _candidate(key, seed.url, number, EXAMPLE_RANK if key in self.examples else SEED_RANK)
            for number, (key, seed) in enumerate(self.seeds.items())
        ]
        # A host's first request reads robots.txt, and passes its seed on to the sitemaps there.
        seed_on = {each.host: each.seed for each in reversed(found)}
        outside = {key: each for key, each in self.examples.items() if key not in self.seeds}
        for rank, pages in (
            (OUTSIDE_EXAMPLE_RANK, outside),
            (COUNTEREXAMPLE_RANK, self.counterexamples),
        ):
            for url in (each.url for each in pages.values()):
                found.append(
                    _candidate(example_key(url), url, seed_on.get(host_of(url), NO_SEED), rank)
                )
        return found


def _candidate(key: int, url: str, seed: int, rank: float) -> Candidate:
    return Candidate(key, url, host_of(url), 0, seed, rank=rank, skipped=too_long(url))


def _by_key(lines: list[ListEntry]) -> dict[int, Seed]:
    return {url_key(seed.url): seed for seed in distinct_seeds(lines)}


def _read(text: str | None, name: str) -> dict[int, Seed]:
    lines = read_list(text, name) if text else []
    if len(pages := _by_key(lines)) > _MOST:
        raise InputError(f"{name} may name at most {_MOST:,} pages, not {len(pages):,}")
    if invalid := [str(line.number) for line in lines if not line.seeds]:
        numbers = ", ".join(invalid[:_FAILURES_SHOWN])
        say(f"{name}: left out {counted(len(invalid), 'line')} with no address ({numbers}).")
    return pages


def harvest_lines(db: Database, run: Run, arguments: Arguments) -> Iterator[str]:
    """For the closing summary: the examples that could not be used, and the estimate."""
    failures, used, stored = [], 0, set()
    for kind, urls in (
        ("Example", arguments.examples),
        ("Counter-example", arguments.counterexamples),
    ):
        for url in (urls or "").split():
            chain = url_table.redirect_chain(db, example_key(url), example_key)
            for lease, result, cause in (chain or url_table.redirect_chain(db, url_key(url)))[-1:]:
                if result is Result.PAGE:
                    stored.add(lease.key)
                if result is Result.PAGE or cause == causes.ONLY_LEARNED:
                    used += kind == "Example"
                else:
                    why = cause.text or "the run ended before it"
                    failures.append(f"{kind} {shortened(url)} was not used: {why}.")
    yield from failures[:_FAILURES_SHOWN]
    if more := failures[_FAILURES_SHOWN:]:
        yield f"{len(more):,} more were not used."
    if not (used or arguments.topic):
        yield "No example could be read, so the pages' relevance says little."
    elif run.pages:
        rate = f"Estimated harvest rate: {run.relevance / run.pages:.0%}"
        if 0 < (given := len(stored)) < run.pages:
            others = max(run.relevance - given, 0) / (run.pages - given)
            rate += f", or {others:.0%} without the {counted(given, 'example')}"
        yield f"{rate}."
