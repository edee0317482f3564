"""Feature groups of the user's own, from a selector or from a function of the page."""

import pkgutil
import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self

from sitevec.features.base.errors import InputError
from sitevec.features.groups import BUILT_IN_GROUPS, Terms
from sitevec.features.page.document import Page
from sitevec.features.text.analyzer import Analyzer

GroupFunction = Callable[[Page], Iterable[str] | Mapping[str, int]]

_FORMS = '{"css": SELECTOR}, {"xpath": SELECTOR}, a function or its dotted name'


@dataclass(frozen=True)
class CustomGroup:
    name: str
    kind: str  # "css", "xpath" or "function"
    source: str
    words: bool = False  # whether a match gives its words, rather than one term
    given: GroupFunction | None = field(default=None, compare=False)

    @classmethod
    def parse(cls, name: str, definition: Any) -> Self:
        """Read a group as it is written in the settings. Nothing is imported or run yet."""
        if name in BUILT_IN_GROUPS:
            raise InputError(f"the group name {name!r} is taken by a built-in group")
        if not re.fullmatch(r"\w[\w-]*", name):
            raise InputError(f"a group's name is made of letters, digits, _ and -, not {name!r}")
        if callable(definition):
            named = definition if hasattr(definition, "__qualname__") else type(definition)
            source = f"{named.__module__}.{named.__qualname__}"
            return cls(name, "function", source, given=definition)
        if isinstance(definition, str):
            return cls(name, "function", definition)
        if isinstance(definition, Mapping):
            for kind in ("css", "xpath"):
                if isinstance(definition.get(kind), str) and definition.keys() <= {kind, "words"}:
                    return cls(name, kind, definition[kind], bool(definition.get("words")))
        raise InputError(f"the group {name!r} must be {_FORMS}")

    @property
    def definition(self) -> str | dict[str, Any]:
        """What `parse` reads back."""
        if self.kind == "function":
            return self.source
        return {self.kind: self.source, "words": self.words}

    def check(self) -> None:
        """Fail now, rather than on every page."""
        try:
            function = self._function
            if self.kind != "function":
                function(Page("<p>", "http://example.com/"))
        except Exception as error:
            hint = f"; write it as {_FORMS}" if self.kind == "function" else ""
            raise InputError(f"the group {self.name!r} is unusable: {error}{hint}") from None

    def terms(self, page: Page, analyzer: Analyzer) -> Terms:
        found = self._function(page) or ()
        if self.words:
            return analyzer.terms("\n".join(found), page.language)
        counts: Counter[str] = Counter()
        for term, count in Counter([found] if isinstance(found, str) else found).items():
            storable = str(term).encode(errors="replace").decode().replace("\0", "")
            if storable and int(count) > 0:
                counts[storable] += int(count)
        return counts

    @cached_property
    def _function(self) -> GroupFunction:
        if self.kind != "function":
            return self._select
        function: GroupFunction = self.given or pkgutil.resolve_name(self.source)
        if not callable(function):
            raise TypeError(f"{self.source} is not a function")
        return function

    def _select(self, page: Page) -> list[str]:
        query = page.selector.css if self.kind == "css" else page.selector.xpath
        texts = (
            match.root.text_content() if hasattr(match.root, "text_content") else match.get()
            for match in query(self.source)
        )
        return [" ".join(text.split()) for text in texts]
