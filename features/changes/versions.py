"""Comparing a page with its stored version: its passages, its groups and what it loads."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import zip_longest

from sitevec.features.base.urls import canonical, domain_of, host_of
from sitevec.features.changes.alignment import hunks
from sitevec.features.changes.evidence import Difference, Evidence, Note, Standing, Subject
from sitevec.features.changes.links import without_tokens
from sitevec.features.changes.pairing import Side
from sitevec.features.changes.passages import differences
from sitevec.features.changes.rules import Rules
from sitevec.features.changes.texts import text_difference
from sitevec.features.extraction import Extraction, Features
from sitevec.features.groups import BODY_GROUPS, Terms
from sitevec.features.html.page import Page

_MAX_NOTES = 20  # of each subject, for one page
_BUILD = re.compile(r"[0-9a-f]{6,}|[-.~_][\w-]{8}(?=\.m?js$)|\d+")


def compare(old: Page, new: Extraction, rules: Rules) -> Evidence:
    """`new` has taken all its steps."""
    recipe = new.recipe
    if rules.ignore:
        old, new = rules.without_ignored(old), Extraction(rules.without_ignored(new.page), recipe)
        new.run()
    # Only the groups that are looked at are made, since the words cost the most.
    watches_text = not set(BODY_GROUPS).isdisjoint(rules.watch)
    groups = recipe.groups if watches_text else recipe.groups - set(BODY_GROUPS)
    before = Extraction(old, replace(recipe, groups=groups))
    before.run()
    sides = Side(before), Side(new)
    found = [*_title(old.title, new.page.title), *differences(*sides)]
    evidence = _evidence(found, before.groups, new, rules)
    evidence.content = sides[0].tree.content if evidence.differences else 0
    return evidence


def compare_text(old: Features, features: Features, new: Extraction, rules: Rules) -> Evidence:
    """Compare with a version of which only the title, main text and terms were kept."""
    found = list(_title(old.title, features.title))
    old_lines, new_lines = old.text.splitlines(), features.text.splitlines()
    shown = set(new.layout.texts if new.layout else ())
    stripped = Counter(old.groups.get("boilerplate", ())) - Counter(new.groups["boilerplate"])
    for gone, come in hunks(old_lines, new_lines):
        # A line that only the model's verdict moved is still on the page, or was among its noise.
        before = [old_lines[i] for i in gone if old_lines[i] not in shown]
        after = [new_lines[j] for j in come]
        if not before:
            terms = (new.recipe.analyzer.terms(line, new.page.language) for line in after)
            pairs = zip(after, terms, strict=True)
            after = [line for line, each in pairs if not (each and Counter(each) <= stripped)]
        passages = (text_difference(a, b) for a, b in zip_longest(before, after))
        found += filter(None, passages)
    evidence = _evidence(found, old.groups, new, rules)
    evidence.content = len(old.text)
    return evidence


def _title(before: str, after: str) -> Iterator[Difference]:
    if found := text_difference(before, after):
        yield found._replace(size=0)


def _evidence(
    found: list[Difference], old: Mapping[str, Terms], new: Extraction, rules: Rules
) -> Evidence:
    watched = {*rules.watch, *(group.name for group in new.recipe.custom)}
    groups = sorted(name for name in watched if _watched(old, name) != _watched(new.groups, name))
    own = [each for each in found if each.standing is not Standing.FRAME]
    frame = [each for each in found if each.standing is Standing.FRAME]
    before, after = (set(each.get("hyperlink", ())) for each in (old, new.groups))
    links = ({without_tokens(url) for url in urls} for urls in (before - after, after - before))
    notes = [
        *_script_notes(old.get("script", {}), new.groups["script"], new.page.url),
        *_notes(Subject.LINK, *({url: url for url in urls} for urls in links)),
        *(Note.of(Subject.TEXT, each.before, each.after) for each in frame[:_MAX_NOTES]),
    ]
    edits = [key for each in frame for key in each.edits]
    return Evidence(own, notes, groups, edits[:_MAX_NOTES])


def _watched(groups: Mapping[str, Terms], name: str) -> object:
    terms = groups.get(name, {})
    return set(map(canonical, terms)) if name == "hyperlink" else dict(terms)


def _script_notes(old: Iterable[str], new: Iterable[str], page: str) -> Iterator[Note]:
    """Other domains' scripts go by their host. A new build of a script is no news."""
    before, after = (set(map(host_of, urls)) for urls in (old, new))
    told = {host for host in before ^ after if domain_of(host) != domain_of(host_of(page))}
    yield from _notes(
        Subject.SCRIPT_HOST, *({h: h for h in told & each} for each in (before, after))
    )
    paths = (
        sorted(url.partition("?")[0] for url in urls if host_of(url) not in told)
        for urls in (old, new)
    )
    yield from _notes(Subject.SCRIPT, *({_BUILD.sub("", p): p for p in each} for each in paths))


def _notes(subject: Subject, old: Mapping[str, str], new: Mapping[str, str]) -> Iterator[Note]:
    for key in sorted(new.keys() - old.keys())[:_MAX_NOTES]:
        yield Note.of(subject, None, new[key])
    for key in sorted(old.keys() - new.keys())[:_MAX_NOTES]:
        yield Note.of(subject, old[key], None)
