"""Who wrote a page. Several names are joined by "; "."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain

from sitevec.features.formats.metadata.declared import Declared
from sitevec.features.formats.metadata.shown import Piece, Shown
from sitevec.features.page.headline import letters

_META = """citation_author author article:author og:article:author dc.creator dcterms.creator
parsely-author sailthru.author byl articleauthor og:author authors cxenseparse:author"""
_SURNAME_FIRST = ("citation_author", "dc.creator", "dcterms.creator")
_BY = (
    r"(?:(?:written|posted|published|words|story|text|reported|geschrieben|écrit|escrito) )?"
    r"(?:by|von|par|por|door|av|af|di)(?: ?:| )"
    r"|(?:authors?|autor(?:in|a|e|en)?|auteur|text|tekst|yazar|автор|текст"
    r"|作者|记者|記者|文|著者) ?[:：/]"
)
_LABEL = re.compile(rf"(?:^|(?<=[\s|·•]))(?:{_BY})\s*", re.IGNORECASE)
_AUTHOR_NAMES = re.compile(
    r"author(?!i[sztg])|byline|\bautor|auteur|writer|creator|user-?name|\bfn\b"
)
_NOT_NAME_PARTS = re.compile(
    r"bio|desc|role|job|title|position|avatar|image|date|count|label|social"
)
_PROFILE = re.compile(r"/(?:authors?|autor(?:en|es)?|auteurs?|contributors?|writers?)/[^/?#]")
# What follows a name in a byline.
_END = re.compile(
    r"\s[-–—/]\s|[|·•(\[@]|\s\d|\s(?:on|in|at|for|am|le|el|updated|published|posted|last|reviewed"
    r"|edited|follow|share|(?:mon|tues|wednes|thurs|fri|satur|sun)day(?=,? \w+\.? \d))\b"
    r"|\b(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.? \d",
    re.IGNORECASE,
)
# Before a label, as in "Sold by" or a sentence.
_NO_BYLINE = re.compile(r"[^\W\d]\s*$|\b[a-z]{3,} [a-z]{3}")
_ROLE = re.compile(r" [-–—|] ")
_NO_NAME = re.compile(
    r"://|^www\.|^[/(]|[{}<>?!]|\S@|^\W*\d+\W*$"
    r"|^(?:admin\w*|authors?|by|user|unknown|null|none|undefined|n/a|anonymous|guest|about .*"
    r"|written by|posted by|(?:view|see|read|more) .*)\W*$",
    re.IGNORECASE,
)
_AND = re.compile(r",? (?:(?i:and|und|with)|&|et|y|e|en|och|og|ja|i|ve|dan|и|та|και) | ?[;、] ?")
# Words of job titles, organisations and places, which stand beside names and look like them.
_NO_PERSON = re.compile(
    r"\b(?:the|of|for|from|senior|chief|head|staff|team|news|press|times|post|daily|media|group|inc"
    r"|ltd|llc|gmbh|co|sons?|brothers|partners|associates|new|city|lead|officer|president|attorney"
    r"|counsel|expert|coach|desk|services?|cent(?:er|re)|office|agency|council|school|college"
    r"|society|bank|health|research"
    r"|\w*(?:editor|writer|reporter|contributor|correspondent|direct[oe]u?r|manager|founder|producer"
    r"|engineer|design|develop|advis[eo]r|consult|professor|redakt|r[eé]dact|universi|institut"
    r"|department|ministry|journal|magazin)\w*|marketing|\w{3,}(?:ation|[lgnt][iy]st|ology))\b",
    re.IGNORECASE,
)
# Fewer words, since a match drops a co-author, and Post and Baptist are surnames too.
_JOB = re.compile(r"\b(?:editor|writer|reporter|contributor|correspondent)s?\b", re.IGNORECASE)
_NEAR, _NEAR_ABOVE = 600, -150  # characters from the headline
_MAX_WORDS = 6


def author_of(declared: Declared, shown: Shown, site_name: str | None) -> str | None:
    """A full name comes before a login name, or the site's own."""
    in_meta = (_cleaned(declared.meta(name), name in _SURNAME_FIRST) for name in _META.split())
    stated = [*map(_cleaned, declared.schema("author")), *in_meta]
    byline = next(filter(None, map(_cleaned, _bylines(shown))), [])
    of_video = map(_cleaned, declared.video("author"))
    authors = ["; ".join(names) for names in (*stated, byline, *of_video) if names]
    full = (each for each in authors if " " in each and letters(each) != letters(site_name or ""))
    return next(chain(full, authors), None)


def _cleaned(names: Iterable[str], surname_first: bool = False) -> list[str]:
    bare = (_ROLE.split(_without_label(name))[0].strip(" ,;:|-–") for name in names)
    sound = (name for name in bare if 1 < len(name) <= 200 and not _NO_NAME.search(name))
    people = ([name] if surname_first and name.count(",") == 1 else _people(name) for name in sound)
    return list(dict.fromkeys(chain.from_iterable(people)))


def _people(byline: str) -> list[str]:
    """The people of a joint byline. "Lee, Ann", "Ann Lee, Editor" and "Oak & Sons" stay whole."""
    *others, last = _AND.split(byline)
    names = [name for part in others for name in re.split(", ?", part)]
    # After the "and" there is one more name. A comma then begins their job, or their paper.
    names += re.split(", ?", last)[: 1 if others else None]
    # As in "Ann Lee, RIVER TODAY". An "and" shows that the capitals are a person's.
    ends_in_paper = not others and names[-1].isupper() and not names[0].split(" ")[0].isupper()
    return names if not ends_in_paper and all(map(_is_full_name, names)) else [byline]


def _is_full_name(name: str) -> bool:
    words = name.split()
    if len(words) == 1:  # Chinese, Japanese and Korean names have no space.
        return 2 <= len(name) <= 5 and min(name) >= "\u3040"
    initials = words[0][0] + words[-1][0] if words else ""
    has_capitals = initials.isalpha() and not any(map(str.islower, initials))
    return has_capitals and len(words) <= 4 and not _NO_PERSON.search(name)


def _without_label(name: str) -> str:
    label = _LABEL.match(name)
    # Di and Von also begin surnames.
    return (
        name[label.end() :]
        if label and (" " in name[label.end() :] or "by" in label[0].lower())
        else name
    )


def _bylines(shown: Shown) -> Iterator[list[str]]:
    marked = [piece for piece in shown.elements if _is_marked(piece)]
    near = [piece for piece in marked if _NEAR_ABOVE <= piece.distance <= _NEAR]
    for piece in near:
        if name := _name_in(piece.text):
            yield [name, *_co_authors(piece, near)]
    for piece in shown.lines:
        label = _LABEL.search(piece.text) if _NEAR_ABOVE <= piece.distance <= _NEAR else None
        if label and not _NO_BYLINE.search(piece.text[: label.start()]):
            yield [_name_in(piece.text[label.end() :])]
    for piece in marked:
        if " " in (name := _name_in(piece.text)) or "user" in piece.names:
            yield [name]


def _is_marked(piece: Piece) -> bool:
    href = piece.node.attributes.get("href") if piece.node else None
    if href and _PROFILE.search(href):
        return True
    if re.search(r"(?:^|\b(?:written|posted) )by:? $", piece.before, re.IGNORECASE):
        return True
    if re.search(r"(?:^|[.\d] )(?:Author|Autor|Auteur):? $", piece.before):
        return True
    return bool(_AUTHOR_NAMES.search(piece.names)) and not _NOT_NAME_PARTS.search(piece.names)


def _co_authors(first: Piece, others: list[Piece]) -> Iterator[str]:
    """The names in the same markup that follow, with nothing but "and" or a comma between."""
    end = first.distance + len(first.text)
    for piece in others:
        if piece.names == first.names and 0 < piece.distance - end <= 7:
            end = piece.distance + len(piece.text)
            if not _JOB.search(name := _name_in(piece.text)):
                yield name


def _name_in(text: str) -> str:
    """The names that a byline begins with, or "" if it does not look like names."""
    if label := _LABEL.search(text):
        text = text[label.end() :]
    name = _END.split(text)[0].strip(" ,")
    words = name.split()
    is_name = sum(word[0].islower() for word in words) <= max(len(words) // 3, len(words) == 1)
    is_name = is_name and not re.match(r"[\W\d]|[^ ]*\.$", name)
    most = _MAX_WORDS + 2 * (name.count(",") + len(_AND.findall(name)))
    return name if is_name and len(words) <= most else ""
