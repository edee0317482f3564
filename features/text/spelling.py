"""Letters that are typed in several ways, where only the language tells that they are one."""

import re

# Letters that Turkish lacks, or never has after or beside an ı: the word is foreign, like IBM.
# Istanbul is as often written without its dot.
_FOREIGN_I = re.compile(
    r"[wW]|[xX]$|[AEOU]I|I[AEOU]|^I(?:[^ğhklrsşzĞHKLRSŞZ]|[^aıuAIU]*[eioEİO]|(?i:stanbul))"
)
_WORD_WITH_I = re.compile(r"(?<![^\W\d_])[^\W\d_I]*+I[^\W\d_]*+")
# Keyboards lack the marks of oʻ and gʻ, and the ʼ of maʼno.
_UZBEK_MARK = re.compile(r"(?<=[a-zA-Z])['`‘’ʻʼ](?=[a-zA-Z])")


def respell(text: str, language: str | None) -> str:
    """The text with one spelling for each word, to be cut into words and folded."""
    match language:
        case "tr" | "az" | "crh" | "gag":
            return _WORD_WITH_I.sub(_lower_turkish_i, text.replace("I\u0307", "İ"))
        case "fa":  # Arabic keyboards have another kaf and yeh.
            return text.replace("\u0643", "\u06a9").replace("\u064a", "\u06cc")
        case "uz":
            return _UZBEK_MARK.sub("ʻ", text)
    return text


def _lower_turkish_i(word: re.Match[str]) -> str:
    """I is the capital of ı, and İ that of i. Case folding cannot know that."""
    return word[0] if _FOREIGN_I.search(word[0]) else word[0].replace("I", "ı")
