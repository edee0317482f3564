"""Python values as the crawl's process takes them."""

import os
import re
from collections.abc import Iterable, Mapping
from numbers import Integral, Real
from typing import Any

from sitevec.features.base.errors import InputError

_SEPARATORS = {"allow": "|", "deny": "|"}


def argument_text(name: str, value: Any) -> str:
    if isinstance(value, re.Pattern):
        flags = "".join(f for f in "aimsx" if value.flags & getattr(re, f.upper()))
        return f"(?{flags}){value.pattern}" if flags else str(value.pattern)
    if isinstance(value, str) or not isinstance(value, Iterable):
        return str(value)
    # Iterating over a table gives its headings, which would be taken for hosts.
    if getattr(value, "ndim", 1) != 1:
        raise InputError(f"{name} takes one column, not a table")
    items = list(value)
    for item in items:
        if not isinstance(item, str):
            raise InputError(f"{name} must hold only strings, not {item!r}")
    if name == "seeds":
        items = [item.strip().replace(" ", "%20") for item in items]
    return _SEPARATORS.get(name, " ").join(items)


def plain_setting(name: str, value: Any) -> Any:
    """What JSON can hold. A class or function becomes its dotted name."""
    match value:
        case str() | bool() | None:
            return value
        case Integral():
            return int(value)
        case Real():
            return float(value)
        case os.PathLike():
            return os.fspath(value)
        case Mapping():
            return {plain_setting(name, k): plain_setting(name, v) for k, v in value.items()}
        case Iterable() if not isinstance(value, bytes):
            return [plain_setting(name, each) for each in value]
    module, inner = getattr(value, "__module__", None), getattr(value, "__qualname__", None)
    if inner is None:
        raise InputError(f"the setting {name} cannot hold a {type(value).__name__}")
    if module == "__main__" or not inner.isidentifier():
        raise InputError(
            f"the setting {name} holds {inner}, which the crawl's own process cannot import: "
            "define it at the top level of a module"
        )
    return f"{module}.{inner}"
