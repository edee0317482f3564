"""Everything but the page that decides its vector. A store holds vectors of one recipe."""

import json
from dataclasses import dataclass, field
from typing import Any, Self

from sitevec.features.base.errors import InputError
from sitevec.features.groups import BUILT_IN_GROUPS, PIPELINE_GROUPS
from sitevec.features.groups.custom import CustomGroup
from sitevec.features.noise.verdicts import DEFAULT_THRESHOLD, Noise
from sitevec.features.text.analyzer import Analyzer

# Rises with any change that gives a page other terms; stores then re-extract by themselves.
EXTRACTOR_VERSION = 3


@dataclass(frozen=True)
class Recipe:
    noise: Noise = Noise.MODEL
    threshold: float = DEFAULT_THRESHOLD
    analyzer: Analyzer = field(default_factory=Analyzer)
    groups: frozenset[str] = frozenset(BUILT_IN_GROUPS)
    custom: tuple[CustomGroup, ...] = ()
    version: int = EXTRACTOR_VERSION

    @classmethod
    def from_dict(cls, settings: dict[str, Any]) -> Self:
        """Build and validate a recipe. What is missing or None takes its default."""
        given = {name: value for name, value in settings.items() if value is not None}
        custom = sorted(given.get("custom_groups", {}).items())
        stop_words = given.get("stop_words", ())
        if isinstance(stop_words, str):
            stop_words = stop_words.split()
        # Whole pipelines are on or off, so an older store also gets a group that one has gained.
        named = set(given.get("groups", BUILT_IN_GROUPS))
        groups = (name for made in PIPELINE_GROUPS if named.intersection(made) for name in made)
        return cls(
            noise=_noise(given.get("noise", Noise.MODEL)),
            threshold=_threshold(given.get("threshold", DEFAULT_THRESHOLD)),
            analyzer=Analyzer(
                frozenset(stop_words), bool(given.get("stem")), bool(given.get("digits"))
            ),
            groups=frozenset(groups),
            custom=tuple(CustomGroup.parse(name, definition) for name, definition in custom),
            version=given.get("version", EXTRACTOR_VERSION),
        )

    @property
    def group_names(self) -> tuple[str, ...]:
        """Every group that may be asked for, though its pipeline may be off."""
        return (*BUILT_IN_GROUPS, *(group.name for group in self.custom))

    def check(self) -> None:
        """Report a bad selector or function now, not on every page."""
        for group in self.custom:
            group.check()

    def to_dict(self) -> dict[str, Any]:
        return {
            "version": self.version,
            "noise": self.noise.value,
            "threshold": self.threshold if self.noise is Noise.DENSITY else None,
            "stop_words": sorted(self.analyzer.extra_stop_words),
            "stem": self.analyzer.stem,
            "digits": self.analyzer.digits,
            "groups": [name for name in BUILT_IN_GROUPS if name in self.groups],
            "custom_groups": {group.name: group.definition for group in self.custom},
        }

    def differences(self, other: "Recipe") -> list[str]:
        """The settings in which `other` differs, in words. The version is not a setting."""
        ours, theirs = self.to_dict(), other.to_dict()
        pairs = ((name, ours[name], theirs[name]) for name in ours if name != "version")
        differing = ((name, a, b) for name, a, b in pairs if a != b and None not in (a, b))
        return [f"{name} {_brief(a)}, not {_brief(b)}" for name, a, b in differing]


def _noise(value: Any) -> Noise:
    try:
        return Noise(value)
    except ValueError:
        raise InputError(f"noise must be one of {', '.join(Noise)}, not {value!r}") from None


def _threshold(value: Any) -> float:
    try:
        if 0 <= float(value) < float("inf"):
            return float(value)
    except (TypeError, ValueError):
        pass
    raise InputError(f"the density threshold must be a number of 0 or more, not {value!r}")


def _brief(value: Any) -> str:
    text = json.dumps(value, ensure_ascii=False)
    return text if len(text) <= 120 else text[:117] + "..."
