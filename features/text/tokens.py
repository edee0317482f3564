"""Words in every script."""

import re
import unicodedata


def words(text: str) -> list[str]:
    """The words of a text, in order: NFKC-normalised, case-folded runs of letters."""
    return re.findall(r"[^\W\d_]+", unicodedata.normalize("NFKC", text).casefold())
