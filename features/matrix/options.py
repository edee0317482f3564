"""The options of a matrix, validated before any work is done."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from numbers import Integral, Real
from typing import Any, Self

from sitevec.features.base import checks
from sitevec.features.base.errors import InputError
from sitevec.features.groups import DEFAULT_GROUPS
from sitevec.features.matrix.manifest import Manifest
from sitevec.features.matrix.weighting import Weighting
from sitevec.features.selection import Selection


@dataclass(frozen=True)
class Options:
    groups: tuple[str, ...] = DEFAULT_GROUPS
    weighting: Weighting = Weighting.BINARY
    min_df: float | None = None
    max_df: float | None = None
    max_features: int | None = None
    like: Manifest | None = None
    selection: Selection = field(default_factory=Selection)
    strip_templates: bool = False

    @classmethod
    def parse(
        cls, groups: Iterable[str] | None = None, weighting: str | None = None, **given: Any
    ) -> Self:
        """What is None takes its default, or with `like`, the earlier export's choice."""
        earlier = None if given.get("like") is None else Manifest.read(given["like"])
        default = cls(earlier.groups, earlier.weighting) if earlier else cls()
        checked = {n: read(n, given[n]) for n, read in _CHECKS.items() if given.get(n) is not None}
        options = cls(
            groups=default.groups if groups is None else checks.names("groups", groups),
            weighting=default.weighting if weighting is None else _weighting(weighting),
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

    def _check_agreement(self, earlier: Manifest) -> None:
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
        raise InputError(f"an export like {earlier.folder} is asked for, which fixes {fixed}")


def _weighting(given: str) -> Weighting:
    try:
        return Weighting(given)
    except ValueError:
        choices = ", ".join(Weighting)
        raise InputError(f"weighting must be one of {choices}, not {given!r}") from None


def _frequency(name: str, given: object) -> float:
    if isinstance(given, Integral) and int(given) >= 0:
        return int(given)
    if isinstance(given, Real) and 0 <= float(given) <= 1:
        return float(given)
    raise InputError(f"{name} must be a number of pages or a share from 0.0 to 1.0, not {given!r}")


_CHECKS: dict[str, Callable[[str, object], Any]] = {
    **dict.fromkeys(("min_df", "max_df"), _frequency),
    "max_features": checks.positive,
}
