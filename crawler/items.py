"""The one item: a page on its way through the pipelines."""

from dataclasses import dataclass, field

from sitevec.crawler.run.visit import Visit
from sitevec.features.groups import Groups


@dataclass
class PageItem:
    """Its fields are what `-o` writes, and what a user's own pipeline may read."""

    url: str
    title: str = ""
    language: str | None = None
    text: str = field(default="", repr=False)
    groups: Groups = field(default_factory=dict, repr=False)
    relevance: float | None = None

    def __post_init__(self) -> None:
        self._visit: Visit | None = None
