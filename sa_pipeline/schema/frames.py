"""Between typed records and Polars frames. The records' annotations are the only schema."""

import dataclasses
from collections.abc import Sequence
from functools import cache
from types import GenericAlias, NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints

import polars as pl
from pydantic import TypeAdapter

from sa_pipeline.schema.tables import Row, Table, TableColumn

_SCALARS: dict[type, pl.DataType] = {
    str: pl.String(),
    int: pl.Int64(),
    float: pl.Float64(),
    bool: pl.Boolean(),
}


def without_none(python_type: Any) -> Any:
    if get_origin(python_type) in (Union, UnionType):
        (python_type,) = (member for member in get_args(python_type) if member is not NoneType)
    return python_type


def _dtype(python_type: Any) -> pl.DataType:
    python_type = without_none(python_type)
    if get_origin(python_type) is Literal:
        return pl.String()
    if get_origin(python_type) is tuple:
        return pl.List(_dtype(get_args(python_type)[0]))
    if dataclasses.is_dataclass(python_type):
        return pl.Struct({name: _dtype(hint) for name, hint in get_type_hints(python_type).items()})
    return _SCALARS[python_type]


@cache
def column_dtype(column: TableColumn) -> pl.DataType:
    if column.about.keys:
        return pl.Struct({key: _dtype(hint) for key, hint in column.about.keys.items()})
    return _dtype(column.python_type)


@cache
def _adapter(table: Table[Any]) -> TypeAdapter[list[Any]]:
    rows: Any = GenericAlias(list, table.record)
    return TypeAdapter(rows)


def to_frame(table: Table[Row], rows: Sequence[Row]) -> pl.DataFrame:
    # Wrong values must reach the table's checks, which name them, so nothing is judged here.
    plain = _adapter(table).dump_python(list(rows), warnings=False)
    return pl.DataFrame(
        [
            pl.Series(
                column.name,
                [
                    _listed((row[column.parent] if column.parent else row)[column.name])
                    for row in plain
                ],
                dtype=column_dtype(column),
                strict=True,
            )
            for column in table.columns
        ]
    )


def _listed(value: Any) -> Any:
    """Polars takes a nested tuple for a row, not for a list."""
    if isinstance(value, tuple):
        return [_listed(item) for item in value]
    if isinstance(value, dict):
        return {key: _listed(item) for key, item in value.items()}
    return value


def from_frame(table: Table[Row], frame: pl.DataFrame) -> list[Row]:
    """A column that an older file lacks takes its attribute's default."""
    inlined: dict[str, list[str]] = {}
    for column in table.columns:
        if column.parent and column.name in frame.columns:
            inlined.setdefault(column.parent, []).append(column.name)
    nested = frame.with_columns(pl.struct(names).alias(parent) for parent, names in inlined.items())
    return _adapter(table).validate_python(nested.to_dicts())


def to_current_layout(table: Table[Row], frame: pl.DataFrame) -> pl.DataFrame:
    """A stored frame with today's columns, whichever release wrote it."""
    if dict(frame.schema) == {column.name: column_dtype(column) for column in table.columns}:
        return frame
    return to_frame(table, from_frame(table, frame))
