"""The tasks on which topic focus is fitted and measured.

Wikispeedia: 4,598 Wikipedia articles (GFDL) and their links, from West and Leskovec, WWW 2012, and
West, Pineau and Precup, IJCAI 2009. The topics of its tasks.json follow the data set's categories.
Those of focus_topics.json are model-labelled from the articles' titles, so they are approximate.
The manuals are Debian's packages; a page of theirs is relevant by its place in the manual.
"""

import json
import random
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from urllib.parse import unquote, urljoin

FURTHER_TOPICS = Path(__file__).with_name("focus_topics.json")
# Held out from both the fitting and the design.
UNSEEN_TOPICS = ("monarchs", "films", "volcanoes", "fish", "philosophy", "aircraft")

_CHAPTERS = [
    ("django", "geographic spatial geometry", r"(_modules/django|ref)/contrib/gis/"),
    ("django", "database model query", r"(topics/db|ref/models|_modules/django/db)/|ref/databases"),
    ("django", "form field widget", r"(topics|ref|_modules/django)/forms/"),
    ("python", "asynchronous event loop coroutine", r"library/asyncio"),
    ("python", "email message mime", r"library/(email|smtp|imap|pop|mailbox|mimetypes)"),
    ("python", "extension api reference count pyobject", r"c-api/|extending/"),
    (
        "postgresql",
        "full text search",
        r".*(textsearch|ts(config|dict|parser|templ))|dict-|.*pg-ts",
    ),
    ("postgresql", "replication standby", r".*(replica|standby|logicaldec|publication|subscript)"),
    ("postgresql", "embedded sql preprocessor", r"(app-)?ecpg"),
]
_HANDBOOK = [
    ("de-DE", "Sicherheit Firewall Angriff", "security"),
    ("fr-FR", "paquet apt mise à jour", "(apt|packaging-system|debian-packaging)"),
    ("ru-RU", "сеть сетевой сервер", "network-(services|infrastructure)"),
    ("ja-JP", "パッケージ apt 更新", "(apt|packaging-system|debian-packaging)"),
]


@dataclass(frozen=True)
class Task:
    """Pages are paths below `site`. The budget is the number of relevant pages."""

    name: str
    site: Path
    topic: str
    seeds: list[str]
    relevant: frozenset[str]
    by_examples: bool = False  # whether the seeds are given as examples
    counterexamples: tuple[str, ...] = ()


def with_examples(task: Task, examples: int = 8, counterexamples: int = 15, *, near: bool) -> Task:
    """The task without its words. Random relevant pages fill up its seeds to make the examples.

    The counter-examples are random other pages: any, or if `near`, those that the examples link to.
    """
    rng, wanted = random.Random(repr(task.seeds)), task.relevant
    seeds = [seed for seed in task.seeds if seed in wanted][:examples]
    seeds += rng.sample(sorted(wanted - set(seeds)), examples - len(seeds))
    pool = {str(file.relative_to(task.site)) for file in task.site.rglob("*.html")} - wanted
    if near:
        pool &= {path for seed in seeds for path in _linked(task.site, seed)}
    others = tuple(rng.sample(sorted(pool), min(counterexamples, len(pool))))
    return replace(task, topic="", seeds=seeds, by_examples=True, counterexamples=others)


def _linked(site: Path, path: str) -> Iterator[str]:
    for href in re.findall(r'href="([^"#]+)', (site / path).read_text("utf-8")):
        yield unquote(urljoin(path, href))


def wikispeedia_tasks(topics: Path, site: Path) -> Iterator[Task]:
    """`site` is what topic_web.py wrote."""
    for name, task in json.loads(topics.read_text("utf-8")).items():
        for seeds in task["seed_sets"]:
            yield Task(name, site / "wiki", task["topic"], seeds, frozenset(task["relevant"]))


def manual_tasks(sites: Path) -> Iterator[Task]:
    """Each chapter twice: from two of its pages, and from the manual's home page."""
    for manual, topic, pattern in _CHAPTERS:
        site = sites / manual
        pages = sorted(str(file.relative_to(site)) for file in site.rglob("*.html"))
        relevant = [page for page in pages if re.match(pattern, page)]
        for seeds in (random.Random(topic).sample(relevant, 2), ["index.html"]):
            yield Task(manual, site, topic, seeds, frozenset(relevant))


def handbook_tasks(sites: Path) -> Iterator[Task]:
    """Chapters of the Debian Administrator's Handbook in four languages, from its home page."""
    for language, topic, chapter in _HANDBOOK:
        site = sites / "handbook" / language
        relevant = frozenset(
            file.name
            for file in site.glob("*.html")
            if re.fullmatch(chapter, file.stem)
            or re.search(f'rel="up" href="{chapter}.html', file.read_text("utf-8"))
        )
        yield Task(language, site, topic, ["index.html"], relevant)
