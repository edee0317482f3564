"""A site's name, from what its titles share."""

import re
from collections import Counter
from collections.abc import Sequence
from os.path import commonprefix

from sitevec.features.sites.traits import site_names

_NEARLY_ALL = 0.9
_PUNCTUATION = " -–—|·•»:,"
_GREETING = re.compile(r"^welcome( to)?\b|\bhome ?page$|^(home|index)( [-–—|]|$)", re.IGNORECASE)
_FRONT_PAGE = re.compile(r"((index|default)\.\w+)?", re.IGNORECASE)


def site_name(urls: Sequence[str], titles: Sequence[str]) -> str:
    """The home page comes first. Failing the titles, the name is that of the site's folder."""
    if name := len(titles) > 1 and (_shared_part(titles) or _shared_words(titles)):
        return name
    addresses = [url.partition("://")[2] for url in urls]
    folder = commonprefix(addresses).partition("?")[0].rpartition("/")[0]  # noqa: RUF071
    folder = folder or addresses[0].partition("/")[0]
    for address, title in zip(addresses, titles, strict=True):
        if len(urls) == 1 or _FRONT_PAGE.fullmatch(address.removeprefix(f"{folder}/")):
            return _GREETING.sub("", title).strip(_PUNCTUATION) or folder
    return folder


def _shared_part(titles: Sequence[str]) -> str:
    """The "Acme" of "Pricing | Acme" and "Acme", if more than half of the titles have it."""
    ends = (dict.fromkeys(site_names(title)[::-1] or [title]) for title in titles)
    [(name, count)] = Counter(end for each in ends for end in each).most_common(1)
    return name if count > len(titles) / 2 else ""


def _shared_words(titles: Sequence[str]) -> str:
    """The longest start or end of the home page's title that nearly all the others have too."""
    home, others = titles[0].split(), [title.split() for title in titles]
    for size in range(min(len(home), 8), 0, -1):
        for part in (slice(-size, None), slice(size)):
            if sum(words[part] == home[part] for words in others) >= _NEARLY_ALL * len(titles):
                return " ".join(home[part]).strip(_PUNCTUATION)
    return ""
