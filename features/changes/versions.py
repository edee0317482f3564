"""Comparing a page with its stored version: its passages, its groups and what it loads."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import compress, zip_longest

from sitevec.features.base.urls import canonical, domain_of, host_of
from sitevec.features.changes.alignment import hunks
from sitevec.features.changes.differences import (
    Comparison,
    Difference,
    Note,
    Reason,
    Standing,
    Subject,
)
from sitevec.features.changes.links import without_tokens
from sitevec.features.changes.pairing import Side
from sitevec.features.changes.passages import differences, picture_differences
from sitevec.features.changes.rules import Rules
from sitevec.features.changes.texts import TextChange, as_seen
from sitevec.features.extraction import Extraction, Features
from sitevec.features.groups import BODY_GROUPS, Terms
from sitevec.features.page.document import Page

_MAX_NOTES = 20  # of each subject, for one page
_BUILD = re.compile(r"[0-9a-f]{6,}|[-.~_][\w-]{8}(?=\.m?js$)|\d+")


def compare(old: Page, new: Extraction, rules: Rules) -> Comparison:
    """`new` has taken all its steps."""
    recipe, ignored = new.recipe, [rules.ignored_text(page) for page in (old, new.page)]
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
    if before.groups["image"] != new.groups["image"]:
        found += picture_differences(*sides)
    if ignored[0] != ignored[1]:
        found.append(Difference.muted(ignored[0], ignored[1], Reason.IGNORED))
    comparison = _comparison(found, before.groups, new, rules)
    if comparison.may_be_a_change:
        comparison.content = sum(compress(map(len, old.layout.texts), sides[0].verdicts.kept))
    return comparison


def compare_without_html(
    title: str,
    text: str | None,
    groups: Mapping[str, Terms],
    features: Features,
    new: Extraction,
    rules: Rules,
) -> Comparison:
    """Compare with a version of which only the title, the terms and perhaps the text were kept."""
    found = list(_title(title, features.title))
    if text is None:
        found += _word_differences(groups, features)
    else:
        found += _line_differences(text, groups, features, new)
    comparison = _comparison(found, groups, new, rules)
    comparison.content = len(text or "")
    return comparison


def _line_differences(
    text: str, groups: Mapping[str, Terms], features: Features, new: Extraction
) -> Iterator[Difference]:
    old_lines, new_lines = text.splitlines(), features.text.splitlines()
    shown = set(new.layout.texts if new.layout else ())
    stripped = Counter(groups.get("boilerplate", ())) - Counter(new.groups["boilerplate"])
    for gone, come in hunks(old_lines, new_lines):
        # A line that only the model's verdict moved is still on the page, or was among its noise.
        before = [old_lines[i] for i in gone if old_lines[i] not in shown]
        after = [new_lines[j] for j in come]
        if not before:
            terms = (new.recipe.analyzer.terms(line, new.page.language) for line in after)
            pairs = zip(after, terms, strict=True)
            after = [line for line, each in pairs if not (each and Counter(each) <= stripped)]
        for a, b in zip_longest(before, after, fillvalue=""):
            yield from _content_difference(a, b)


def _word_differences(groups: Mapping[str, Terms], features: Features) -> Iterator[Difference]:
    """Format 1 kept no text. Its terms show neither numbers nor stop words, so the page is listed
    whenever its bytes differ, with the words that it gained and lost as far as they are known."""
    old, new = (
        {term for group in BODY_GROUPS for term in each.get(group, ())}
        for each in (groups, features.groups)
    )
    lost = " ".join(term for term in groups.get("body", ()) if term not in new)
    gained = " ".join(term for term in features.groups["body"] if term not in old)
    yield Difference(lost or None, gained or None, Standing.FACT, [])


def _title(before: str, after: str) -> Iterator[Difference]:
    return (each._replace(size=0) for each in _content_difference(before, after))


def _content_difference(before: str, after: str) -> Iterator[Difference]:
    change = TextChange(as_seen(before), as_seen(after))
    if change.edits:
        yield change.difference(Reason.STAMP if change.is_stamp() else Standing.CONTENT)


def _comparison(
    found: list[Difference], old: Mapping[str, Terms], new: Extraction, rules: Rules
) -> Comparison:
    watched = {*rules.watch, *(group.name for group in new.recipe.custom)}
    groups = sorted(name for name in watched if _watched(old, name) != _watched(new.groups, name))
    before, after = (set(each.get("hyperlink", ())) for each in (old, new.groups))
    links = ({without_tokens(url) for url in urls} for urls in (before - after, after - before))
    # An item that a menu gains, loses or points elsewhere is told by its link.
    in_menus = (each for each in found if each.reason is Reason.MENU and not each.is_link)
    renamed = [each for each in in_menus if each.before and each.after]
    notes = [
        *_script_notes(old.get("script", {}), new.groups["script"], new.page.url),
        *_notes(Subject.LINK, *({url: url for url in urls} for urls in links)),
        *(Note.of(Subject.TEXT, each.before, each.after) for each in renamed[:_MAX_NOTES]),
    ]
    return Comparison(found, notes, groups)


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
