"""All that is needed to make rows like those of an earlier matrix."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from sitevec.features.extraction.recipe import Recipe
from sitevec.features.matrix.weighting import Weighting


class Column(NamedTuple):
    id: int
    group: str
    term: str
    df: int


@dataclass(frozen=True)
class Scheme(ABC):
    documents: int  # how many rows the document frequencies were counted in
    groups: tuple[str, ...]
    weighting: Weighting
    strip_templates: bool
    recipe: Recipe
    classes: tuple[str, ...] = field(default=(), kw_only=True)  # its labels, if they are text
    by: str | None = field(default=None, kw_only=True)  # what a row stands for, if not a page

    @property
    @abstractmethod
    def name(self) -> str:
        """For messages."""

    @abstractmethod
    def columns(self) -> Iterator[Column]: ...
