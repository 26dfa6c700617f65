"""The SQL of the views over Parquet files."""

import dataclasses
import glob
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints

from sa_pipeline.schema.tables import RECORDINGS, Table, TableColumn

_SCALARS = {str: "VARCHAR", int: "BIGINT", float: "DOUBLE", bool: "BOOLEAN"}


def quoted(text: str) -> str:
    """A string literal, for the statements that take no parameters."""
    return "'" + text.replace("'", "''") + "'"


def files(folder: Path, pattern: str = "*.parquet") -> str:
    return quoted(f"{glob.escape(str(folder))}/{pattern}")


def plain_view(name: str, folder: Path) -> str:
    return (
        f"CREATE VIEW {name} AS "
        f"FROM read_parquet({files(folder)}, union_by_name = true, hive_partitioning = false)"
    )


def asset_view(table: Table[Any], paths: str, recording_id: str | None = None) -> str:
    """A view of the files named for their recordings, or of one recording's file.

    With the columns spelled out, DuckDB need not open every file to plan a query, and older files
    get the newer columns. With the id taken from the name, a filter on it opens one file.
    """
    columns = ", ".join(
        f"'{column.name}': {{name: '{column.name}', type: '{_column_type(column)}', "
        "default_value: NULL}"
        for column in table.columns
    )
    own_id = quoted(recording_id) if recording_id else "parse_filename(filename, true)"
    as_map = ", map_from_entries(metadata) AS metadata" if table is RECORDINGS else ""
    return (
        f"CREATE VIEW {table.name} AS SELECT * REPLACE ({own_id} AS recording_id{as_map}) "
        f"FROM read_parquet({paths}, schema = MAP {{{columns}}}, hive_partitioning = false)"
    )


def empty_view(table: Table[Any]) -> str:
    nulls = ", ".join(f'NULL::{_column_type(c)} AS "{c.name}"' for c in table.columns)
    return f"CREATE VIEW {table.name} AS SELECT {nulls} LIMIT 0"


def _column_type(column: TableColumn) -> str:
    return _struct(column.about.keys) if column.about.keys else _type(column.python_type)


def _type(python_type: Any) -> str:
    if get_origin(python_type) in (Union, UnionType):
        (python_type,) = (member for member in get_args(python_type) if member is not NoneType)
    if get_origin(python_type) is Literal:
        return _SCALARS[str]
    if get_origin(python_type) is tuple:
        return f"{_type(get_args(python_type)[0])}[]"
    if dataclasses.is_dataclass(python_type):
        return _struct(get_type_hints(python_type))
    return _SCALARS[python_type]


def _struct(members: Any) -> str:
    return "STRUCT(" + ", ".join(f'"{name}" {_type(hint)}' for name, hint in members.items()) + ")"
