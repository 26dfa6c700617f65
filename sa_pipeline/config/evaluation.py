"""The `evaluation` section of a profile."""

from typing import Annotated, get_args

from pydantic import Field, field_validator

from sa_pipeline.config.settings import Settings
from sa_pipeline.schema.evaluation import ExportShareName
from sa_pipeline.schema.fields import FIELDS

TIMELINE_METRICS = ("cer", "cpcer", "tcpcer", "wer", "der")

Tolerance = Annotated[float, Field(ge=0, le=1)]


class EvaluationSettings(Settings):
    encoder: str = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
    """Open-Eval's text encoder: a hub id or a folder."""
    tcp_collar_s: float = Field(default=5.0, ge=0)
    der_collar_s: float = Field(default=0.25, ge=0)
    """Left unscored on each side of a reference turn's start and end."""
    tolerance: Tolerance = 0.01
    """How far a metric may fall behind the pinned baseline; 0.01 is one point."""
    tolerances: dict[str, Tolerance] = {}
    """The same for one field, one timeline metric, one like `export_yield`, or `average`."""
    columns: dict[str, str] = {}
    """The column of a table of clips that holds a field, where it has another name."""
    build_marts: bool = True

    @field_validator("tolerances")
    @classmethod
    def _name_metrics(cls, tolerances: dict[str, float]) -> dict[str, float]:
        of_export = (f"export_{name}" for name in get_args(ExportShareName))
        _expect_keys(list(tolerances), (*TIMELINE_METRICS, *of_export, *FIELDS, "average"))
        return tolerances

    @field_validator("columns")
    @classmethod
    def _name_fields(cls, columns: dict[str, str]) -> dict[str, str]:
        _expect_keys(list(columns), (*FIELDS, "transcript"))
        return columns


def _expect_keys(keys: list[str], known: tuple[str, ...]) -> None:
    if unknown := [key for key in keys if key not in known]:
        raise ValueError(f"{unknown[0]!r} is not one of {', '.join(known)}")
