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


class HistorySearch(BaseModel, frozen=True, extra="forbid"):
    recording: str | None = None
    state: State | None = None
    offset: int = Field(0, ge=0, le=1 << 31)
    limit: int = Field(100, ge=0, le=500)


def entries_of(corrections: pl.DataFrame) -> pl.DataFrame:
    """An entry that is applied in part, such as a confirmation, has a line for each state."""
    return corrections.group_by("correction_id", "state", maintain_order=True).agg(
        pl.col(_SHARED).first(),
        fields=pl.col("field").unique(maintain_order=True),
        segments=pl.col("segment_id").drop_nulls().n_unique(),
    )


def history(entries: pl.DataFrame, search: HistorySearch) -> dict[str, Any]:
    if search.recording:
        entries = entries.filter(recording_id=search.recording)
    counts = dict(entries.group_by("state").len().iter_rows())
    if search.state:
        entries = entries.filter(state=search.state)
    number = pl.col("correction_id").str.split("-").list.last().cast(pl.Int64)
    newest_first = entries.sort("created_at", number, descending=True, maintain_order=True)
    rows = newest_first.slice(search.offset, search.limit).to_dicts()
    return {"total": len(entries), "counts": counts, "rows": rows}
