"""The language of a page: as declared, else detected from its script and its function words."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cache, lru_cache
from itertools import filterfalse

from selectolax.lexbor import LexborHTMLParser

from sitevec.features.text.stopwords import listed_languages, stop_words
from sitevec.features.text.tokens import count_words

_SAMPLE_LENGTH = 1500
_TAG = re.compile(r"\s*([a-z]{2,3})(?:[-_][-\w.]*)?\s*")
_META_NAMES = {"content-language", "language", "dc.language", "dcterms.language", "og:locale"}
_UNDETERMINED = {"und", "mul", "mis", "zxx", "xx"}
# Elements whose content the parser gives as one text, with any markup in it.
_RAW_TEXT = {"script", "style", "noscript", "iframe", "noembed", "noframes"}

# Withdrawn codes, countries written for their languages, and three-letter codes.
_ALIASES = {
    "iw": "he", "in": "id", "ji": "yi", "mo": "ro",
    "cn": "zh", "cz": "cs", "dk": "da", "gr": "el", "jp": "ja", "ua": "uk", "us": "en", "vn": "vi",
    "ara": "ar", "chi": "zh", "cmn": "zh", "deu": "de", "dut": "nl", "eng": "en", "fra": "fr",
    "fre": "fr", "ger": "de", "ita": "it", "jpn": "ja", "kor": "ko", "nld": "nl", "pol": "pl",
    "por": "pt", "rus": "ru", "spa": "es", "swe": "sv", "tur": "tr", "zho": "zh",
}  # fmt: skip

# Scripts that mostly write one language, by the first word of their letters' Unicode names.
_SCRIPTS = {
    "ARMENIAN": "hy", "BENGALI": "bn", "CJK": "zh", "ETHIOPIC": "am", "GEORGIAN": "ka",
    "GREEK": "el", "GUJARATI": "gu", "GURMUKHI": "pa", "HANGUL": "ko", "HEBREW": "he",
    "KANNADA": "kn", "KHMER": "km", "LAO": "lo", "MALAYALAM": "ml", "MYANMAR": "my",
    "SINHALA": "si", "TAMIL": "ta", "TELUGU": "te", "THAI": "th", "TIBETAN": "bo",
}  # fmt: skip


def language_of(tree: LexborHTMLParser) -> str | None:
    """The ISO 639 code that the page declares, else the one that its text shows, else None."""
    declared = next(filter(None, map(_code, _declarations(tree))), None)
    return declared or detect(_sample(tree))


def detect(text: str) -> str | None:
    """The language of a text; None when the evidence is thin."""
    counts = count_words(text)
    scripts: Counter[str] = Counter()
    for word in filterfalse(str.isascii, counts):
        scripts[_script(word[0])] += counts[word]
    del scripts["LATIN"]
    # Pages in other scripts are full of Latin names and commands, so a quarter is enough.
    if scripts.total() * 4 > sum(counts.values()):
        script = scripts.most_common(1)[0][0]
        kana = scripts["HIRAGANA"] + scripts["KATAKANA"]
        if kana * 10 > scripts.total():
            return "ja"
        if script in _SCRIPTS:
            return _SCRIPTS[script]
        counts = {word: count for word, count in counts.items() if not word.isascii()}
    return _by_function_words(counts)


def _by_function_words(counts: dict[str, int]) -> str | None:
    """Each function word shares its votes among the languages that have it."""
    index = _languages_by_word()
    votes: defaultdict[str, float] = defaultdict(float)
    for word in sorted(filter(index.__contains__, counts)):
        share = min(counts[word], 3) / len(index[word])
        for language in index[word]:
            votes[language] += share
    if not votes:
        return None
    best = max(votes, key=votes.__getitem__)
    seen = stop_words(best).intersection(counts)
    # One "die" or "per" in a list of names says nothing.
    enough = sum(len(word) > 1 for word in seen) >= max(3, len(counts) / 20)
    return best if enough else None


@cache
def _languages_by_word() -> dict[str, list[str]]:
    index = defaultdict(list)
    for language in listed_languages():
        for word in stop_words(language):
            if len(word) > 1 or not word.isascii():  # A lone letter is as often a variable.
                index[word].append(language)
    return dict(index)


@lru_cache(maxsize=2**13)
def _script(letter: str) -> str:
    return unicodedata.name(letter, "").partition(" ")[0]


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


def _sample(tree: LexborHTMLParser) -> str:
    """The page's first sentences, padded with menus and labels, which have few function words."""
    prose: list[str] = []
    labels: list[str] = []
    length = 0
    for node in tree.root.traverse(include_text=True, skip_empty=True) if tree.root else ():
        text = (text := node.text_content) and text.strip()
        if not text or ((parent := node.parent) and parent.tag in _RAW_TEXT):
            continue
        (prose if len(text) >= 40 else labels).append(text)
        length += len(text) if len(text) >= 40 else 1
        if length >= _SAMPLE_LENGTH:
            break
    return " ".join(prose + labels)[:_SAMPLE_LENGTH]
