"""Filters, orders and distributions over the rows."""

from collections.abc import Iterator, Mapping
from typing import Any, Literal, Self, get_args

import polars as pl
from pydantic import BaseModel, Field, FiniteFloat, model_validator

from sa_pipeline.config.wording import UNKNOWN
from sa_pipeline.schema.annotations import Flag
from sa_pipeline.schema.fields import FIELDS, OBSERVED_FIELDS
from sa_pipeline.web.rows import IS_REJECTED, JUDGED_FIELDS, SECONDS, doubt, is_checked

NONE = "none"
FLAGS: tuple[str, ...] = get_args(Flag)
TOP_SPEAKERS = 12

MEASURES = {
    "seconds": (SECONDS, (1, 2, 3, 5, 8, 12, 20, 30)),
    "snr_db": (pl.col("snr_db"), (5, 10, 16, 20, 25, 30, 40, 50)),
    "text_confidence": (pl.col("text_confidence"), (0.5, 0.6, 0.7, 0.8, 0.85, 0.9, 0.95)),
}
"""Each number to filter by, with the edges of its histogram."""


def _choices(name: str) -> tuple[str, ...]:
    if name == "flag":
        return (*FLAGS, NONE)
    return (*FIELDS[name].classes, *([NONE] if FIELDS[name].is_list else []), UNKNOWN)


FACETS = {name: _choices(name) for name in (*OBSERVED_FIELDS, "flag")}


class Search(BaseModel, frozen=True, extra="forbid"):
    text: str = ""
    speaker: str = ""
    speaker_id: str = ""
    recording: str = ""
    language: str = ""
    checked: Literal["yes", "no"] | None = None
    facets: dict[str, list[str]] = {}
    """A row needs one of the choices of each."""
    minimum: dict[str, FiniteFloat] = {}
    maximum: dict[str, FiniteFloat] = {}
    """Exclusive, as in the histograms."""
    order: Literal["time", "doubt", "queue"] = "time"
    field: str | None = None
    """The one field that the queue is about."""
    offset: int = Field(0, ge=0, le=1 << 31)
    limit: int = Field(100, ge=0, le=500)

    @classmethod
    def from_query(cls, query: Mapping[str, str]) -> Self:
        given: dict[str, Any] = {"facets": {}, "minimum": {}, "maximum": {}}
        parts = {"min": "minimum", "max": "maximum"}
        plain = {}
        for key, value in query.items():
            bound, _, measure = key.partition("_")
            if key in FACETS:
                given["facets"][key] = value.split(",")
            elif bound in parts and measure in MEASURES:
                given[parts[bound]][measure] = value
            else:
                plain[key] = value.strip()
        return cls.model_validate(plain | given)

    @model_validator(mode="after")
    def _names_known_things(self) -> Self:
        for name, choices in self.facets.items():
            if wrong := set(choices) - set(FACETS[name]):
                raise ValueError(f"{name} has no {min(wrong)!r}: use {', '.join(FACETS[name])}")
        if self.field not in (None, *JUDGED_FIELDS):
            raise ValueError(f"field must be one of {', '.join(JUDGED_FIELDS)}")
        return self

    def conditions(self) -> Iterator[pl.Expr]:
        yield pl.lit(True)
        if self.text:
            yield _mentions("text", self.text) | (pl.col("segment_id") == self.text)
        if self.speaker:
            yield _mentions("speaker_name", self.speaker) | _mentions("speaker_id", self.speaker)
        exact = {"recording_id": self.recording, "speaker_id": self.speaker_id}
        for column, value in (exact | {"language": self.language}).items():
            if value:
                yield pl.col(column) == value
        if self.checked:
            yield pl.col("is_done") == (self.checked == "yes")
        for name, choices in self.facets.items():
            yield pl.any_horizontal(_has(name, choice) for choice in choices)
        yield from (MEASURES[name][0] >= bound for name, bound in self.minimum.items())
        yield from (MEASURES[name][0] < bound for name, bound in self.maximum.items())
        if self.order == "queue":
            yield ~(IS_REJECTED | is_checked(self.field)) if self.field else ~pl.col("is_done")


def _mentions(column: str, text: str) -> pl.Expr:
    return pl.col(column).str.contains(f"(?i){pl.escape_regex(text)}")


def _has(name: str, choice: str) -> pl.Expr:
    column = pl.col("flags" if name == "flag" else name)
    if choice == UNKNOWN:
        return column.is_null()
    if name != "flag" and not FIELDS[name].is_list:
        return column == choice
    return column.list.len() == 0 if choice == NONE else column.list.contains(choice)


def page(rows: pl.DataFrame, search: Search) -> dict[str, Any]:
    """Only the keys are filtered and sorted; whole rows are taken for one page alone."""
    rank = doubt(search.field) if search.field else pl.col("doubt")
    found = (
        rows.lazy()
        .with_row_index()
        .filter(*search.conditions())
        .select("index", seconds=SECONDS, rank=rank)
        .collect()
    )
    order = found["index"]
    if search.order != "time":
        order = found.sort("rank", descending=True, maintain_order=True)["index"]
    return {
        "total": len(found),
        "seconds": found["seconds"].sum(),
        "rows": rows[order.slice(search.offset, search.limit)].to_dicts(),
    }


def distributions(rows: pl.DataFrame, search: Search) -> dict[str, Any]:
    found = rows.lazy().filter(*search.conditions()).with_columns(seconds=SECONDS).collect()

    def shares(conditions: list[pl.Expr]) -> list[dict[str, Any]]:
        sums = found.select(
            pl.struct(count=each.sum(), seconds=pl.col("seconds").filter(each).sum()).alias(str(at))
            for at, each in enumerate(conditions)
        )
        return list(sums.row(0))

    def largest(*keys: str) -> pl.DataFrame:
        groups = found.group_by(keys).agg(pl.col("seconds").sum(), count=pl.len())
        return groups.sort("seconds", *keys, descending=[True, *(False for _ in keys)])

    histograms = {}
    for name, (measure, edges) in MEASURES.items():
        bins = list(zip((None, *edges), (*edges, None), strict=True))
        inside = [
            (measure >= (low or float("-inf"))) & (measure < (high or float("inf")))
            for low, high in bins
        ]
        histograms[name] = [
            {"min": low, "max": high, **share}
            for (low, high), share in zip(bins, shares(inside), strict=True)
        ]
    speakers = largest("recording_id", "speaker_id", "speaker_name")
    return {
        "total": len(found),
        "seconds": found["seconds"].sum(),
        "done": found["is_done"].sum(),
        "recordings": found["recording_id"].n_unique(),
        "speaker_count": len(speakers),
        "speakers": speakers.head(TOP_SPEAKERS).to_dicts(),
        "languages": largest("language").to_dicts(),
        "facets": {
            name: dict(zip(choices, shares([_has(name, each) for each in choices]), strict=True))
            for name, choices in FACETS.items()
        },
        "histograms": histograms,
    }
