"""Turning a statement for one row into one that PostgreSQL runs for many rows at once."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

_TYPES = ((str, "text"), (float, "float8"), (int, "bigint"), (bytes, "bytea"))


class Given(NamedTuple):
    """Rows as a table that is made of arrays."""

    cells: list[str]  # the expression for each column
    table: str  # for a FROM clause, with a `?` for each array
    arrays: list[list[Any]]


def as_table(rows: Sequence[Sequence[Any]]) -> Given:
    cells, names, casts, arrays = [], [], [], []
    for place, column in enumerate(zip(*rows, strict=True)):
        classes = tuple(set(map(type, column)))
        kind = next((sql for of, sql in _TYPES if any(issubclass(c, of) for c in classes)), None)
        # A column of nothing but None has no type, and a bare NULL fits any.
        cells.append(f"c{place}" if kind else "NULL")
        if kind:
            names.append(f"c{place}")
            casts.append(f"?::{kind}[]")
            arrays.append(_floats(column) if kind == "float8" else list(column))
    return Given(cells, f"unnest({', '.join(casts)}) AS given ({', '.join(names)})", arrays)


def for_all(sql: str, rows: Sequence[Sequence[Any]]) -> tuple[str, Sequence[Any]]:
    """`sql` is an `INSERT … VALUES (…)` or an `UPDATE … WHERE …`, without subqueries."""
    if len(rows) == 1:
        return sql, rows[0]
    given = as_table(rows)
    sql = sql.replace("?", "{}").format(*given.cells)
    if sql.startswith("INSERT"):
        return re.sub(r"VALUES \((.*?)\)", rf"SELECT \1 FROM {given.table}", sql), given.arrays
    return sql.replace(" WHERE ", f" FROM {given.table} WHERE "), given.arrays


def _floats(numbers: Sequence[float | None]) -> list[float | None]:
    """The driver refuses a list that mixes them with integers."""
    return [None if number is None else float(number) for number in numbers]
