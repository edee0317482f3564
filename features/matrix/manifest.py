"""What it takes to make rows like those of an earlier matrix, and reading that from an export."""

import dataclasses
import json
import os
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, Self

from sitevec.features.base.errors import InputError
from sitevec.features.extraction.recipe import Recipe
from sitevec.features.matrix.weighting import Weighting

MANIFEST, ROWS, COLUMNS = "manifest.json", "rows.jsonl", "columns.jsonl"
KIND = "sitevec export"
FORMAT_VERSION = 1


class Column(NamedTuple):
    id: int
    group: str
    term: str
    df: int


@dataclass(frozen=True)
class Scheme(ABC):
    """The columns of a matrix, and how its cells were made."""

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
        """What messages call the matrix."""

    @abstractmethod
    def columns(self) -> Iterator[Column]: ...


@dataclass(frozen=True)
class HeldScheme(Scheme):
    """With its columns in memory."""

    held: list[tuple[int, str, str, int]] = field(repr=False)

    @classmethod
    def of(cls, scheme: Scheme) -> Self:
        held = [(each.id, each.group, each.term, each.df) for each in scheme.columns()]
        return cls(
            **{f.name: getattr(scheme, f.name) for f in dataclasses.fields(Scheme)}, held=held
        )

    @classmethod
    def from_dict(cls, plain: dict[str, Any]) -> Self:
        recipe, weighting = Recipe.from_dict(plain["recipe"]), Weighting(plain["weighting"])
        given: dict[str, Any] = plain | {"recipe": recipe, "weighting": weighting}
        return cls(**given)

    def to_dict(self) -> dict[str, Any]:
        texts = {"weighting": str(self.weighting), "by": self.by and str(self.by)}
        return vars(self) | texts | {"recipe": self.recipe.to_dict()}

    @property
    def name(self) -> str:
        return "the given matrix"

    def columns(self) -> Iterator[Column]:
        return map(Column._make, self.held)


@dataclass(frozen=True)
class Manifest(Scheme):
    folder: Path
    matrices: tuple[str, ...]  # the name of the matrix's file, or those of its shards
    shape: tuple[int, int]

    @property
    def name(self) -> str:
        return str(self.folder)

    @classmethod
    def read(cls, folder: str | os.PathLike[str]) -> Self:
        fields = _fields(Path(folder))
        try:
            if (version := fields["format_version"]) > FORMAT_VERSION:
                raise InputError(f"its format, {version}, is from a newer release of sitevec")
            options = fields["options"]
            rows, columns = map(int, fields["shape"])
            return cls(
                folder=Path(folder),
                matrices=tuple(str(each["matrix"]) for each in fields.get("shards") or [fields]),
                shape=(rows, columns),
                documents=int(fields["documents"]),
                groups=tuple(map(str, options["groups"])),
                weighting=Weighting(options["weighting"]),
                strip_templates=bool(options["strip_templates"]),
                recipe=Recipe.from_dict(fields["recipe"]),
                classes=tuple(map(str, fields.get("classes") or ())),
                by=options.get("by"),
            )
        except InputError as error:
            raise InputError(f"cannot read the export {folder}: {error}") from None
        except (AttributeError, KeyError, TypeError, ValueError):
            raise InputError(f"{Path(folder, MANIFEST)} is damaged") from None

    def columns(self) -> Iterator[Column]:
        path, number = self.folder / COLUMNS, 0
        try:
            with path.open("rb") as lines:
                for number, line in enumerate(lines, 1):
                    yield self._column(line, f"{path} is damaged at line {number}")
        except OSError as error:
            raise InputError(f"cannot read {path}: {error.strerror}") from None
        if number != self.shape[1]:
            raise InputError(f"{path} is damaged: it has {number} of {self.shape[1]} columns")

    def _column(self, line: bytes, message: str) -> Column:
        try:
            fields = json.loads(line)
            column = Column(int(fields["id"]), fields["group"], fields["term"], int(fields["df"]))
        except (KeyError, OverflowError, TypeError, ValueError):
            raise InputError(message) from None
        known = column.group in self.groups and isinstance(column.term, str)
        if not known or not 0 <= column.df <= self.documents:
            raise InputError(message)
        return column


def is_export(folder: Path) -> bool:
    try:
        _fields(folder)
    except InputError:
        return False
    return True


def _fields(folder: Path) -> dict[str, Any]:
    try:
        fields = json.loads((folder / MANIFEST).read_bytes())
    except OSError as error:
        raise InputError(f"{folder} is not an export: {MANIFEST}: {error.strerror}") from None
    except ValueError:
        fields = None
    if not isinstance(fields, dict) or fields.get("kind") != KIND:
        raise InputError(f"{folder} is not an export: its {MANIFEST} is not one of sitevec's")
    return fields
