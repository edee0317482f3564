"""A page's language: the one that it declares, unless its text shows another."""

import re
from collections.abc import Iterator
from itertools import compress

import numpy as np
from selectolax.lexbor import LexborHTMLParser

from sitevec.features.page.blocks import Layout
from sitevec.features.text.language import detect, is_clearly_in

_TAG = re.compile(r"\s*([a-z]{2,3})(?:[-_][-\w.]*)?\s*")
_META_NAMES = {"content-language", "language", "dc.language", "dcterms.language", "og:locale"}
_UNDETERMINED = {"und", "mul", "mis", "zxx", "xx"}

# Withdrawn codes, countries written for their languages, and three-letter codes.
_ALIASES = {
    "iw": "he", "in": "id", "ji": "yi", "mo": "ro",
    "cn": "zh", "cz": "cs", "dk": "da", "gr": "el", "jp": "ja", "ua": "uk", "us": "en", "vn": "vi",
    "ara": "ar", "chi": "zh", "cmn": "zh", "deu": "de", "dut": "nl", "eng": "en", "fra": "fr",
    "fre": "fr", "ger": "de", "ita": "it", "jpn": "ja", "kor": "ko", "nld": "nl", "pol": "pl",
    "por": "pt", "rus": "ru", "spa": "es", "swe": "sv", "tur": "tr", "zho": "zh",
}  # fmt: skip

_SENTENCE, _ENOUGH = 40, 200  # characters
# Code has no language, and a site's frame and plug-ins often have another than its content.
_APART = """pre, nav, footer, aside, noscript, dialog, [role=dialog], [hidden], [id*=cookie i],
[class*=cookie i], [id*=consent i], [class*=consent i], #comments"""


def label_of(tree: LexborHTMLParser) -> str | None:
    """The ISO 639 code that the page declares."""
    return next(filter(None, map(_code, _declarations(tree))), None)


def language_of(tree: LexborHTMLParser, layout: Layout) -> str | None:
    """An ISO 639 code; None if the page declares none and has too little text."""
    label = label_of(tree)
    # Most pages are settled here, for a small part of what choosing their prose would cost.
    long_texts = [text for text in layout.texts if len(text) >= _SENTENCE]
    if is_clearly_in(label or "en", " ".join(long_texts)):
        return label or "en"
    return detect(_prose(tree, layout), label) or detect(" ".join(layout.texts))


def _prose(tree: LexborHTMLParser, layout: Layout) -> str:
    """The page's own sentences. Where those are too few, also its labels, and then the rest."""
    apart = {node.mem_id for node in tree.css(_APART)}
    is_own = np.ones(len(layout.texts), bool)
    for box, elements in enumerate(layout.elements[:-1]):
        for element in elements:
            if element.mem_id in apart:
                is_own[layout.start[box] : layout.end[box]] = False
    is_sentence = layout.length - layout.linked >= _SENTENCE
    for chosen in (is_own & is_sentence, is_own, is_sentence):
        if layout.length[chosen].sum() >= _ENOUGH:
            return " ".join(compress(layout.texts, chosen))
    return " ".join(layout.texts)


def _code(tag: str | None) -> str | None:
    """`pt-BR` and `pt_BR` give `pt`; a list of languages or a template's placeholder gives None."""
    match = _TAG.fullmatch((tag or "").lower())
    return _ALIASES.get(match[1], match[1]) if match and match[1] not in _UNDETERMINED else None


def _declarations(tree: LexborHTMLParser) -> Iterator[str | None]:
    for element in filter(None, (tree.root, tree.body)):
        yield from map(element.attributes.get, ("lang", "xml:lang"))
    for meta in tree.head.css("meta[content]") if tree.head else ():
        attributes = meta.attributes
        name = attributes.get("http-equiv") or attributes.get("name") or attributes.get("property")
        if name and name.lower() in _META_NAMES:
            yield attributes["content"]
