"""Reads a column's annotation as a stored type, for Polars and for DuckDB alike."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, is_dataclass
from types import NoneType, UnionType
from typing import Any, Generic, Literal, TypeVar, Union, get_args, get_origin, get_type_hints

from sa_pipeline.schema.tables import TableColumn

Stored = TypeVar("Stored")


def without_none(python_type: Any) -> Any:
    if get_origin(python_type) in (Union, UnionType):
        (python_type,) = (member for member in get_args(python_type) if member is not NoneType)
    return python_type


@dataclass(frozen=True)
class TypeSystem(Generic[Stored]):
    """How one engine spells scalars, lists and structs."""

    scalars: Mapping[type, Stored]
    list_of: Callable[[Stored], Stored]
    struct_of: Callable[[dict[str, Stored]], Stored]

    def type_of(self, column: TableColumn) -> Stored:
        keys = column.about.keys
        return self._struct(keys) if keys else self._type(column.python_type)

    def _type(self, python_type: Any) -> Stored:
        python_type = without_none(python_type)
        if get_origin(python_type) is Literal:
            return self.scalars[str]
        if get_origin(python_type) is tuple:
            return self.list_of(self._type(get_args(python_type)[0]))
        if is_dataclass(python_type):
            return self._struct(get_type_hints(python_type))
        return self.scalars[python_type]

    def _struct(self, members: Mapping[str, Any]) -> Stored:
        return self.struct_of({name: self._type(hint) for name, hint in members.items()})
