"""The base of all validated settings: a mistyped key is an error."""

from typing import TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

from sa_pipeline.config.files import read_config
from sa_pipeline.errors import UsageError


class Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


Kind = TypeVar("Kind", bound=Settings)


def read_settings(kind: type[Kind], path: str) -> Kind:
    """A file of `assets_config/`."""
    try:
        return kind.model_validate(read_config(path))
    except ValidationError as error:
        faults = (f"{'.'.join(map(str, e['loc']))} {e['msg']}".strip() for e in error.errors())
        raise UsageError(f"assets_config/{path}: {'; '.join(faults)}") from error
