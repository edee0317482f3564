"""Labels, from the seeds or from a file, and one column of them as the target of a model."""

import logging
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from sitevec.features.base.errors import InputError
from sitevec.features.base.urls import spellings, url_key
from sitevec.features.spreadsheets.table import read_file
from sitevec.features.store.origins import Origin
from sitevec.features.store.snapshot import Snapshot
from sitevec.features.store.urls import Redirects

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


@dataclass(frozen=True, kw_only=True)
class _Relabelled(Snapshot):
    listed: Mapping[int, Mapping[str, str]]  # labels by the key of a URL
    of_seeds: bool  # whether a seed's labels hold for all its pages

    @property
    def origins(self) -> Iterator[Origin]:
        for page, (seed, _) in zip(self.pages, super().origins, strict=True):
            inherited = self.listed.get(url_key(seed)) if seed and self.of_seeds else None
            yield Origin(seed, inherited or self.listed.get(page.key, {}))


def with_labels(snapshot: Snapshot, path: Path, *, of_seeds: bool) -> Snapshot:
    """The same pages, with the labels of a spreadsheet in place of their seeds'."""
    try:
        lines = read_file(path)
    except InputError as error:
        raise InputError(f"labels file {str(path)!r}: {error}") from None
    if bad := [line.number for line in lines if not line.seeds]:
        logger.warning("%s: %d of its lines hold no URL, such as line %d", path, len(bad), bad[0])
    rows = [seed for line in lines for seed in line.seeds]
    known = {page.key for page in snapshot.pages}
    if of_seeds:
        known.update(url_key(origin.seed) for origin in snapshot.origins if origin.seed)
    redirects = Redirects(snapshot.db)
    listed: dict[int, Mapping[str, str]] = {}
    missing, overruled = [], []
    for row in rows:
        # A cell without a scheme was read as https, and may mean http.
        meant = [row.url, *spellings(row.url.partition("://")[2])]
        if not (keys := next(filter(None, (redirects.chain(u).keys() & known for u in meant)), ())):
            missing.append(row.url)
        if [key for key in keys if listed.setdefault(key, row.labels) != row.labels]:
            overruled.append(row.url)
    absent = f"among the chosen pages of {snapshot.db.name}"
    if not listed:
        raise InputError(f"no URL of {path} is {absent}: crawl them first, such as {missing[0]}")
    for urls, fault in ((missing, f"not {absent}"), (overruled, "labelled by an earlier row")):
        if urls:
            some = ", ".join(urls[:3]) + ", …" * (len(urls) > 3)
            logger.warning("ignoring %d of the rows of %s, %s: %s", len(urls), path, fault, some)
    parts = {field.name: getattr(snapshot, field.name) for field in fields(Snapshot)}
    return _Relabelled(**parts, listed=listed, of_seeds=of_seeds)


def classes_of(cells: Iterable[str], earlier: Sequence[str] = ()) -> tuple[str, ...]:
    """The `earlier` classes, and then the new ones in order."""
    classes = (*earlier, *sorted(set(cells) - set(earlier)))
    spelt: dict[str, str] = {}
    for text in classes:
        if (first := spelt.setdefault(text.casefold(), text)) != text:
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
        source = "a seeds spreadsheet, or of one given as --labels"
        raise InputError(f"no page has labels: they are the other columns of {source}")
    if heading.casefold() not in map(str.casefold, headings):
        known = ", ".join(map(repr, headings))
        raise InputError(f"the labels have no column {heading!r}; their headings are {known}")
    found = Counter(bool(cell_of(origin, heading)) for origin in origins)
    if not found[True]:
        raise InputError(f"no {unit} has a {heading!r}: {why_unlabelled(unit)}")
    return found[False]


def why_unlabelled(unit: str) -> str:
    return "the cell is empty" + ("" if unit in ("page", "seed") else ", or their labels disagree")
