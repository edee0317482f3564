"""One column of the seeds' spreadsheet as the target of a model."""

import logging
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from sitevec.features.base.errors import InputError
from sitevec.features.store.origins import Origin

logger = logging.getLogger(__name__)

# "0111" is a code, and a float would change a number of more digits.
_NUMBER = re.compile(r"[-+]?(0|[1-9]\d{0,14})(\.\d+)?([eE][-+]?\d{1,2})?", re.ASCII)


@dataclass(frozen=True)
class Target:
    """Each row's label: a number if every cell is one, else the cell's text."""

    cells: Callable[[], Iterator[str]]
    number_of: Callable[[str], float]
    classes: tuple[str, ...]  # each text, at the number that stands for it

    @classmethod
    def of(
        cls, origins: Callable[[], Iterable[Origin]], heading: str, classes: Sequence[str] = ()
    ) -> Self:
        """`classes` are those of an earlier matrix, which keep their numbers."""

        def cells() -> Iterator[str]:
            return (cell_of(origin, heading) for origin in origins())

        if not classes and all(map(_NUMBER.fullmatch, cells())):
            whole = all(cell.lstrip("+-").isdigit() for cell in cells())
            return cls(cells, int if whole else float, ())
        classes = classes_of(cells(), classes)
        return cls(
            cells, {text: number for number, text in enumerate(classes)}.__getitem__, classes
        )

    def numbers(self) -> Iterator[float]:
        return map(self.number_of, self.cells())

    def array(self) -> NDArray[Any]:
        return np.array([*self.cells()], object) if self.classes else np.array([*self.numbers()])


def classes_of(cells: Iterable[str], earlier: Sequence[str] = ()) -> tuple[str, ...]:
    """The `earlier` classes, and then the new ones in order."""
    classes = (*earlier, *sorted(set(cells) - set(earlier)))
    spellings: dict[str, str] = {}
    for text in classes:
        if (first := spellings.setdefault(text.casefold(), text)) != text:
            logger.warning("%r and %r count as two classes", first, text)
    return classes


def cell_of(origin: Origin, heading: str) -> str:
    """Empty if there is none. A heading need not be typed in its own case."""
    alike = (cell for name, cell in origin.labels.items() if name.casefold() == heading.casefold())
    return origin.labels.get(heading, next(alike, ""))


def check_label(
    origins: Iterable[Origin], heading: str, of_pages: Iterable[Origin], unit: str
) -> int:
    """How many rows have no cell under `heading`. It is an error if none has one."""
    headings = dict.fromkeys(name for origin in of_pages for name in origin.labels)
    if not headings:
        raise InputError("no page has labels: they are the other columns of a seeds spreadsheet")
    if heading.casefold() not in map(str.casefold, headings):
        known = ", ".join(map(repr, headings))
        raise InputError(f"the seeds have no column {heading!r}; their headings are {known}")
    found = Counter(bool(cell_of(origin, heading)) for origin in origins)
    if not found[True]:
        raise InputError(f"no {unit} has a {heading!r}: {why_unlabelled(unit)}")
    return found[False]


def why_unlabelled(unit: str) -> str:
    return "the cell is empty" + ("" if unit in ("page", "seed") else ", or their seeds disagree")
