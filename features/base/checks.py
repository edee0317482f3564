"""Checks of the values that users pass. Each takes the value's name, for its message."""

import math
import re
from collections.abc import Iterable
from numbers import Integral, Real

from sitevec.features.base.errors import InputError


def positive(name: str, given: object) -> int:
    if isinstance(given, Integral) and int(given) > 0:
        return int(given)
    raise InputError(f"{name} must be a whole number of 1 or more, not {given!r}")


def finite(name: str, given: object) -> float:
    if isinstance(given, Real) and math.isfinite(given):
        return float(given)
    raise InputError(f"{name} must be a number, not {given!r}")


def pattern(name: str, given: object) -> str:
    if not isinstance(given, str):
        raise InputError(f"{name} must be a regular expression as a string, not {given!r}")
    try:
        given.encode()
        re.compile(given)
    except (re.error, OverflowError, RecursionError, UnicodeError) as error:
        raise InputError(f"{name} is not a valid regular expression: {given!r}: {error}") from None
    return given


def names(name: str, given: object) -> tuple[str, ...]:
    """A list of names, or one string of them with commas, without repeats."""
    listed = given.replace(",", " ").split() if isinstance(given, str) else given
    if isinstance(listed, Iterable) and (found := tuple(dict.fromkeys(listed))):
        return found
    raise InputError(f"{name} must name at least one {name.removesuffix('s')}")
