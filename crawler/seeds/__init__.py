"""Seeds as people give them: typed, in a list, or in a spreadsheet's export."""

from dataclasses import dataclass, field
from pathlib import Path

from sitevec.features.errors import InputError
from sitevec.features.urls import absolute


@dataclass(frozen=True)
class Seed:
    url: str
    login: tuple[str, str] | None = field(default=None, repr=False)


def read_seeds(argument: str) -> list[Seed]:
    text = Path(argument).read_text() if "://" not in argument else argument
    urls = [absolute(word) for word in text.replace(",http", " http").split()]
    if not urls or None in urls:
        raise InputError("seeds: expected URLs, or the path of a file of them")
    return [Seed(url) for url in dict.fromkeys(urls) if url]
