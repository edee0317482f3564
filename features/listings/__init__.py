"""The records that commands list, and that `open_store()` yields.

A function here needs a read transaction, which must last until its records are read.
"""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

Record = dict[str, Any]


class Listing(NamedTuple):
    """A column's type is `str`, `int`, `float`, `bool`, a list of one type, as `[str]`, a dict of
    types for a dict with those keys, or `dict` itself for one with any keys. Any value may be None.
    """

    columns: Mapping[str, Any]
    records: Iterable[Record]
