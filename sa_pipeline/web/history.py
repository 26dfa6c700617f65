"""The list of corrections: a line for each thing that a person did, and what became of it."""

from typing import Any

import polars as pl
from pydantic import BaseModel, Field

from sa_pipeline.schema.corrections import State

_SHARED = (
    *("recording_id", "segment_id", "action", "field", "value", "classes", "previous_value"),
    *("start_time", "end_time", "is_whole_speaker", "reason", "created_at"),
    *("intensity", "language"),
)

MADE_BY = pl.col("correction_id").str.extract(r"-(\d+)$").cast(pl.Int64)
"""The number of a row's entry in its recording's log."""
CHANGED_BY = pl.col("reason").str.extract(r"^undone by .*-(\d+)$").cast(pl.Int64).fill_null(MADE_BY)
"""That of the entry which undid it, or else its own. An undo has no row but this."""


class HistorySearch(BaseModel, frozen=True, extra="forbid"):
    recording: str | None = None
    state: State | None = None
    offset: int = Field(0, ge=0, le=1 << 31)
    limit: int = Field(100, ge=0, le=500)


def entries_of(corrections: pl.DataFrame) -> pl.DataFrame:
    """A line is what its Undo takes back: the fields of one entry that share a state.

    So a field that still holds on some segments has no line for those where it was replaced.
    """
    is_replaced = pl.col("state") == "replaced"
    rows = corrections.with_columns(last_entry=CHANGED_BY.max().over("recording_id"))
    rows = rows.filter(~is_replaced | is_replaced.all().over("correction_id", "field"))
    return rows.group_by("correction_id", "state", maintain_order=True).agg(
        pl.col(*_SHARED, "last_entry").first(),
        fields=pl.col("field").unique(maintain_order=True),
        segments=pl.col("segment_id").drop_nulls().n_unique(),
    )


def last_entry(corrections: pl.DataFrame) -> int:
    """How far into one recording's log these rows reach."""
    return corrections.select(CHANGED_BY.max()).item() or 0


def history(entries: pl.DataFrame, search: HistorySearch) -> dict[str, Any]:
    if search.recording:
        entries = entries.filter(recording_id=search.recording)
    counts = dict(entries.group_by("state").len().iter_rows())
    if search.state:
        entries = entries.filter(state=search.state)
    newest_first = entries.sort("created_at", MADE_BY, descending=True, maintain_order=True)
    rows = newest_first.slice(search.offset, search.limit).to_dicts()
    return {"total": len(entries), "counts": counts, "rows": rows}
