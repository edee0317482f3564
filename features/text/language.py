"""The language of a text, from its script, its function words and a detector.

Scripts and function words are quick, and say nothing of code or a list of names, where the detector
names a language at random and is slow to load. So it is asked only where they leave a doubt.
"""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Set
from functools import cache, lru_cache
from itertools import filterfalse
from typing import TYPE_CHECKING

from sitevec.features.text.stopwords import listed_languages, stop_list_of, stop_words
from sitevec.features.text.tokens import count_words, words

if TYPE_CHECKING:
    from py3langid.langid import LanguageIdentifier

_ENOUGH_WORDS = 30  # to overrule a label, or to ask the detector
_SURE = 0.5  # The least probability of the detector's answer.
_NAME_OR_CODE = re.compile(r"[0-9A-Z_|/=\[]|\w[-.(]\w|^\W+$")

# Scripts that mostly write one language, by the first word of their letters' Unicode names.
_SCRIPTS = {
    "ARMENIAN": "hy", "BENGALI": "bn", "CJK": "zh", "ETHIOPIC": "am", "GEORGIAN": "ka",
    "GREEK": "el", "GUJARATI": "gu", "GURMUKHI": "pa", "HANGUL": "ko", "HEBREW": "he",
    "KANNADA": "kn", "KHMER": "km", "LAO": "lo", "MALAYALAM": "ml", "MYANMAR": "my",
    "ORIYA": "or", "SINHALA": "si", "TAMIL": "ta", "TELUGU": "te", "THAI": "th", "TIBETAN": "bo",
}  # fmt: skip


def is_clearly_in(language: str, text: str) -> bool:
    """A quick test, which passes only prose that has hardly a trace of another language."""
    counts = count_words(" ".join(_passages(text, 6, 120)))
    if by_script := _by_script(counts):
        return by_script == language
    index, own_words = _languages_by_word(), stop_words(language)
    function_words = counts.keys() & index.keys()
    own = sum(map(counts.__getitem__, function_words & own_words))
    others = Counter(other for word in function_words - own_words for other in index[word])
    if (
        not _is_evidence(function_words & own_words, counts)
        or 4 * max(others.values(), default=0) > own
    ):
        return False
    # English has no relative that shares so many of its words.
    return language == "en" or _by_function_words(counts) == stop_list_of(language)


def detect(text: str, label: str | None = None) -> str | None:
    """The language of most of a text. `label` stands unless there is enough against it."""
    passages = _passages(text, 16, 250)
    if label and len(words(" ".join(passages))) < _ENOUGH_WORDS:
        return label
    guesses = [_guess(passage) for passage in passages]
    # Templates come with "en". Any other label was chosen, so a third of the text upholds it.
    if label and label != "en" and 3 * guesses.count(stop_list_of(label) or label) >= len(guesses):
        return label
    # English is mixed into text of every language, so it is set aside before the rest is judged.
    rest = [passage for passage, guess in zip(passages, guesses, strict=True) if guess != "en"]
    found = _identify(" ".join(rest)) if 2 * len(rest) > len(passages) else None
    found = found or ("en" if "en" in guesses else None)
    return found if found and (not label or _can_overrule(found, label)) else label


def _can_overrule(found: str, label: str) -> bool:
    """A language that has no stop list may have been taken for a relative, such as Asturian."""
    if stop_list_of(label):
        return stop_list_of(found) != stop_list_of(label)
    from babel import Locale
    from babel.languages import get_official_languages

    # A country's code may be another language's: Swedish pages say "se", which is Northern Sami.
    of_country = get_official_languages(label.upper(), de_facto=True)
    is_likely = found in ("en", *(each.partition("_")[0] for each in of_country))
    return is_likely or label not in Locale("en").languages


def _passages(text: str, most: int, length: int) -> list[str]:
    """Stretches of about `length` characters, evenly spread from its start to its end."""
    count = min(max(len(text) // length, 1), most)
    step = len(text) // count or 1
    length = step if count < most else length
    return [text[start : start + length] for start in range(0, count * step, step)]


def _identify(text: str) -> str | None:
    counts = count_words(text)
    if by_script := _by_script(counts):
        return by_script
    guess = _by_function_words(counts)
    if sum(counts.values()) < _ENOUGH_WORDS or _is_beyond_doubt(guess or "en", counts):
        return guess
    detected = _by_detector(text)
    if stop_list_of(detected):  # Then some of its function words must bear it out.
        return guess or (detected if len(stop_words(detected) & counts.keys()) >= 3 else None)
    return detected or guess


def _is_beyond_doubt(language: str, counts: dict[str, int]) -> bool:
    """Whether its function words are more of the text than they would be of a relative's."""
    if language in ("nl", "pt", "bg"):  # Afrikaans, Galician and Macedonian have as many.
        return False
    own = stop_words(language)
    if language == "en":
        own -= {"a", "am", "an", "i"}  # The Celtic languages are full of these.
    share = sum(counts.get(word, 0) for word in own) / sum(counts.values())
    return share >= (0.1 if language == "en" else 0.3)


def _guess(text: str) -> str | None:
    counts = count_words(text)
    return _by_script(counts) or _by_function_words(counts)


def _by_script(counts: dict[str, int]) -> str | None:
    scripts = _other_scripts(counts)
    if (scripts["HIRAGANA"] + scripts["KATAKANA"]) * 10 > scripts.total():
        return "ja"
    return _SCRIPTS.get(scripts.most_common(1)[0][0]) if scripts else None


def _other_scripts(counts: dict[str, int]) -> Counter[str]:
    """The words of each script but Latin; none, if the text is written in that."""
    scripts: Counter[str] = Counter()
    for word in filterfalse(str.isascii, counts):
        scripts[_script(word[0])] += counts[word]
    del scripts["LATIN"]
    # Pages in other scripts are full of Latin names and commands, so a quarter is enough.
    return scripts if scripts.total() * 4 > sum(counts.values()) else Counter()


def _by_function_words(counts: dict[str, int]) -> str | None:
    """Each function word shares its votes among the languages that have it."""
    if _other_scripts(counts):
        counts = {word: count for word, count in counts.items() if not word.isascii()}
    index = _languages_by_word()
    votes: defaultdict[str, float] = defaultdict(float)
    for word in sorted(filter(index.__contains__, counts)):
        share = min(counts[word], 3) / len(index[word])
        for language in index[word]:
            votes[language] += share
    if not votes:
        return None
    best = max(votes, key=votes.__getitem__)
    return best if _is_evidence(stop_words(best).intersection(counts), counts) else None


def _is_evidence(function_words: Set[str], counts: dict[str, int]) -> bool:
    """One "die" in a list of names says nothing, and every language has an "an" or a "do"."""
    seen = [word for word in function_words if len(word) > 1]
    telling = sum(len(word) > 2 or not word.isascii() for word in seen)
    return telling >= 2 and len(seen) >= max(3, len(counts) / 20)


def _by_detector(text: str) -> str | None:
    """py3langid's answer, if it is sure of the same one for both halves of the text."""
    tokens = text.split()
    names = [each for each in tokens if each[0].isupper() or _NAME_OR_CODE.search(each)]
    if 2 * len(names) > len(tokens):
        return None
    halves = tokens[: len(tokens) // 2], tokens[len(tokens) // 2 :]
    (first, one), (second, other) = (_detector().classify(" ".join(half)) for half in halves)
    # Latin is nearly always filler. Three letters name a dialect, or no language at all.
    is_language = len(first) == 2 and first != "la"
    return str(first) if is_language and first == second and min(one, other) > _SURE else None


@cache
def _detector() -> "LanguageIdentifier":
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)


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
