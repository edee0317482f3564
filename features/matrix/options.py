"""The options of a matrix, validated before any work is done."""

import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from enum import StrEnum
from numbers import Integral, Real
from pathlib import Path
from typing import Any, Self, TypeVar

from sitevec.features.base import checks
from sitevec.features.base.errors import InputError
from sitevec.features.groups import DEFAULT_GROUPS
from sitevec.features.matrix.manifest import Manifest, Scheme
from sitevec.features.matrix.units import By
from sitevec.features.matrix.weighting import Weighting
from sitevec.features.selection import Selection

_Choice = TypeVar("_Choice", bound=StrEnum)


@dataclass(frozen=True)
class Options:
    groups: tuple[str, ...] = DEFAULT_GROUPS
    weighting: Weighting = Weighting.BINARY
    min_df: float | None = None
    max_df: float | None = None
    max_features: int | None = None
    like: Scheme | None = None
    selection: Selection = field(default_factory=Selection)
    strip_templates: bool = False
    by: By | None = None
    label: str | None = None
    labels: Path | None = None
    shard_rows: int | None = None  # only for an export

    @classmethod
    def parse(
        cls, groups: Iterable[str] | None = None, weighting: str | None = None, **given: Any
    ) -> Self:
        """What is None takes its default, or with `like`, the earlier export's choice."""
        earlier = None if given.get("like") is None else scheme_of(given["like"])
        default = cls(earlier.groups, earlier.weighting) if earlier else cls()
        if earlier and given.get("by") is None:
            given["by"] = earlier.by
        checked = {n: read(n, given[n]) for n, read in _CHECKS.items() if given.get(n) is not None}
        options = cls(
            groups=default.groups if groups is None else checks.names("groups", groups),
            weighting=default.weighting
            if weighting is None
            else _one_of(Weighting, "weighting", weighting),
            like=earlier,
            selection=Selection.among(given),
            strip_templates=bool(
                given.get("strip_templates") or (earlier and earlier.strip_templates)
            ),
            **checked,
        )
        if earlier:
            options._check_agreement(earlier)
        return options

    @property
    def prunes(self) -> bool:
        return (self.min_df, self.max_df, self.max_features) != (None, None, None)

    def _check_agreement(self, earlier: Scheme) -> None:
        if self.prunes:
            fixed = "the columns, so they cannot be pruned"
        elif set(self.groups) != set(earlier.groups):
            fixed = f"the groups to {','.join(earlier.groups)}"
        elif self.weighting is not earlier.weighting:
            fixed = f"the weighting to {earlier.weighting}"
        elif self.strip_templates != earlier.strip_templates:
            fixed = "that templates are not stripped"
        else:
            return
        raise InputError(f"an export like {earlier.name} is asked for, which fixes {fixed}")


def scheme_of(earlier: object) -> Scheme:
    """That of an export's folder, or of a matrix from `store.matrix()`."""
    if isinstance(earlier, str | os.PathLike):
        return Manifest.read(earlier)
    if isinstance(scheme := getattr(earlier, "_scheme", None), Scheme):
        return scheme
    wanted = "an export's folder or the result of store.matrix()"
    raise InputError(f"the columns come from {wanted}, not from a {type(earlier).__name__}")


def _one_of(choices: type[_Choice], name: str, given: object) -> _Choice:
    try:
        return choices(str(given))
    except ValueError:
        raise InputError(f"{name} must be one of {', '.join(choices)}, not {given!r}") from None


def _unit(name: str, given: object) -> By | None:
    return None if given == "page" else _one_of(By, f"{name}, if it is not page,", given)


def _heading(name: str, given: object) -> str:
    if isinstance(given, str):
        return " ".join(given.split())
    raise InputError(f"{name} must be a heading of a spreadsheet, not {given!r}")


def _file(name: str, given: object) -> Path:
    if isinstance(given, str | os.PathLike):
        return Path(os.path.expanduser(given))  # noqa: PTH111
    raise InputError(f"{name} must be the path of a spreadsheet, not a {type(given).__name__}")


def _frequency(name: str, given: object) -> float:
    if isinstance(given, Integral) and int(given) >= 0:
        return int(given)
    if isinstance(given, Real) and 0 <= float(given) <= 1:
        return float(given)
    raise InputError(f"{name} must be a number of pages or a share from 0.0 to 1.0, not {given!r}")


_CHECKS: dict[str, Callable[[str, object], Any]] = {
    **dict.fromkeys(("min_df", "max_df"), _frequency),
    **dict.fromkeys(("max_features", "shard_rows"), checks.positive),
    "by": _unit,
    "label": _heading,
    "labels": _file,
}
