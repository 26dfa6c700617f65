"""The Pandera schema of each table. Rows pass it before they are stored."""

from collections.abc import Iterator
from functools import cache
from itertools import islice
from typing import Any, Literal, get_args, get_origin

import pandera.polars as pa
import polars as pl
from pandera.errors import SchemaError

from sa_pipeline.errors import InvalidRowsError
from sa_pipeline.schema.column_types import without_none
from sa_pipeline.schema.fields import FIELDS, OBSERVED_FIELDS
from sa_pipeline.schema.frames import column_dtype
from sa_pipeline.schema.tables import Table, TableColumn

MAX_REPORTED_FAILURES = 5

Rule = tuple[str, pl.Expr]


def validate(table: Table[Any], frame: pl.DataFrame) -> None:
    try:
        _pandera_schema(table).validate(frame)
    except SchemaError:
        failures = list(_wrong_columns(table, frame.schema)) or _broken_rules(table, frame)
        raise InvalidRowsError(
            f"invalid {table.name}, so nothing was stored: "
            + "; ".join(islice(failures, MAX_REPORTED_FAILURES))
        ) from None


@cache
def _pandera_schema(table: Table[Any]) -> pa.DataFrameSchema:
    # Two checks in all: one for each column and rule costs a short clip more than its labels do.
    rules = [rule.all().alias(str(number)) for number, (_, rule) in enumerate(_rules(table))]

    def all_hold(data: pa.PolarsData) -> bool:
        # For a few rows, planning the query and sharing it among threads cost more than it does.
        query, as_written = data.lazyframe.select_seq(rules), pl.QueryOptFlags.none()
        return all(query.collect(engine="in-memory", optimizations=as_written).row(0))

    checks = [
        pa.Check(
            lambda data: not any(_wrong_columns(table, data.lazyframe.collect_schema())),
            error="columns_have_their_types",
        ),
        pa.Check(all_hold, error="all_rules_hold"),
    ]
    return pa.DataFrameSchema(checks=checks, name=table.name)


def _wrong_columns(table: Table[Any], found: pl.Schema) -> Iterator[str]:
    wanted = {column.name: column_dtype(column) for column in table.columns}
    for name in sorted(wanted.keys() | found.keys()):
        if name not in found or name not in wanted or found[name] != wanted[name]:
            yield f"{name} is {found.get(name, 'missing')}, not {wanted.get(name, 'absent')}"


def _broken_rules(table: Table[Any], frame: pl.DataFrame) -> Iterator[str]:
    for name, rule in _rules(table):
        broken = frame.filter(~rule)
        if len(broken):
            first = " ".join(map(str, broken.select(table.key).row(0)))
            yield f"{len(broken)} rows fail {name}, the first being {first}"


def _rules(table: Table[Any]) -> list[Rule]:
    """Null passes every rule but the one that asks for a value."""
    rules = [rule for column in table.columns for rule in _column_rules(column)]
    return [(name, rule.fill_null(True)) for name, rule in (*rules, *_row_rules(table))]


def _column_rules(column: TableColumn) -> Iterator[Rule]:
    name, value = column.name, pl.col(column.name)
    about, python_type = column.about, without_none(column.python_type)
    if python_type == column.python_type:
        yield f"{name}_is_not_nullable", value.is_not_null()
    if python_type is float:
        yield f"{name}_is_finite", value.is_finite()
    if about.minimum is not None:
        yield f"{name}_is_at_least_{about.minimum}", value >= about.minimum
    if about.maximum is not None:
        yield f"{name}_is_at_most_{about.maximum}", value <= about.maximum
    if about.pattern:
        yield f"{name}_is_well_formed", value.str.contains(f"^(?:{about.pattern})$")
    if about.one_of:
        yield f"{name}_is_known", value.is_in(about.one_of)
    if get_origin(python_type) is Literal:
        yield f"{name}_is_known", value.is_in(get_args(python_type))
    if get_origin(python_type) is tuple and get_origin(item := get_args(python_type)[0]) is Literal:
        yield f"{name}_are_known", _all_in(value, get_args(item))
    for key, key_type in (about.keys or {}).items():
        if key_type is float:
            number = value.struct.field(key)
            is_in_range = number.is_between(0, 1) if about.are_shares else number.is_finite()
            yield f"{name}.{key}_is_in_range", is_in_range


def _all_in(items: pl.Expr, allowed: tuple[str, ...]) -> pl.Expr:
    return items.list.eval(pl.element().is_in(allowed)).list.all()


def _row_rules(table: Table[Any]) -> Iterator[Rule]:
    names = {column.name for column in table.columns}
    yield "uniqueness_of_key", pl.struct(table.key).is_unique()
    if {"segment_id", "recording_id"} <= names:
        yield "segment_is_of_recording", pl.col.segment_id.str.starts_with(pl.col.recording_id)
    if {"start_time", "end_time"} <= names:
        yield "end_time_follows_start_time", pl.col.start_time < pl.col.end_time
    for audio in ("original", "enhanced"):
        if f"{audio}_start" in names:
            yield f"{audio}_span_is_in_order", pl.col(f"{audio}_start") <= pl.col(f"{audio}_end")
    if {"field", "classes"} <= names:
        known = pl.all_horizontal(
            (pl.col.field != name)
            | _all_in(pl.col.classes, FIELDS[name].classes)
            & (FIELDS[name].is_list | (pl.col.classes.list.len() == 1))
            for name in OBSERVED_FIELDS
        )
        yield "classes_belong_to_field", known
        yield "unknown_has_no_class", pl.col.value.is_not_null() | pl.col.classes.is_null()
    elif "classes" in names:
        for name in OBSERVED_FIELDS:
            found, allowed = pl.col.classes.struct.field(name), FIELDS[name].classes
            known = _all_in(found, allowed) if FIELDS[name].is_list else found.is_in(allowed)
            yield f"{name}_class_is_known", known
