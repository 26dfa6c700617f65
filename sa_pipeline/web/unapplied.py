"""Shows corrections and undos at once, while the annotations are still being composed anew.

Only the field itself changes here. What follows from it, such as the caption, comes with them.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any

import polars as pl

from sa_pipeline.schema.corrections import CHECKABLE_FIELDS, YES
from sa_pipeline.schema.fields import FIELDS, OBSERVED_FIELDS
from sa_pipeline.schema.tables import REVIEWS, TIMELINES, TRANSCRIPTS
from sa_pipeline.store.home import Home
from sa_pipeline.store.pointer import Pointer
from sa_pipeline.store.results import read_frame

Row = dict[str, Any]
IS_IN_FORCE = pl.col("state").is_in(["applied", "pending"])
_KEY = ("segment_id", "field")


@dataclass(frozen=True)
class _Change:
    segment_id: str
    field: str
    value: str | None
    classes: list[str] | None = None
    confidence: float | None = None
    is_checked: bool = False


def with_unapplied(
    home: Home, pointer: Pointer, annotations: pl.DataFrame, stored: pl.DataFrame, now: pl.DataFrame
) -> pl.DataFrame:
    """`stored` holds the corrections that the annotations have, and `now` those of the log."""
    stored, now = stored.filter(IS_IN_FORCE), now.filter(IS_IN_FORCE)
    added = now.join(stored, on=[*_KEY, "correction_id"], how="anti", maintain_order="left")
    undone = stored.join(now, on=_KEY, how="anti")
    changes = [*_reverted(home, pointer, undone), *map(_made, added.to_dicts())]
    is_touched = pl.col("segment_id").is_in(list({change.segment_id for change in changes}))
    records = {row["segment_id"]: row for row in annotations.filter(is_touched).to_dicts()}
    for change in changes:
        if change.segment_id in records:
            _apply(change, records[change.segment_id])
    touched = pl.DataFrame(list(records.values()), schema=annotations.schema)
    rows = pl.concat([annotations.filter(~is_touched), touched]).sort("segment_id")
    return _naming_the_moved(rows, annotations, now)


def _naming_the_moved(rows: pl.DataFrame, before: pl.DataFrame, now: pl.DataFrame) -> pl.DataFrame:
    """A segment takes the name of the speaker whom it joins; a new speaker's is their id."""
    stayed = rows.join(before, on=["segment_id", "speaker_id"], how="semi")
    renamed = rows.join(now.filter(field="speaker_name"), on="segment_id", how="semi")
    names = dict(pl.concat([stayed, renamed]).select("speaker_id", "speaker_name").iter_rows())
    return rows.with_columns(speaker_name=pl.col("speaker_id").replace(names))


def _made(row: Row) -> _Change:
    is_checked = row["field"] in CHECKABLE_FIELDS
    confidence = None if row["value"] is None else 1.0
    return _Change(
        row["segment_id"], row["field"], row["value"], row["classes"], confidence, is_checked
    )


def _reverted(home: Home, pointer: Pointer, undone: pl.DataFrame) -> Iterator[_Change]:
    @cache
    def table(name: str) -> pl.DataFrame:
        frame = read_frame(home, pointer.recording_id, pointer.results[name])
        return frame.filter(pl.col("segment_id").is_in(undone["segment_id"].to_list()))

    sources = {"text": TRANSCRIPTS.name, "speaker_id": TIMELINES.name}
    for segment_id, field, previous in undone.select(*_KEY, "previous_value").iter_rows():
        if field in OBSERVED_FIELDS:
            final = table(REVIEWS.name).filter(segment_id=segment_id, field=field, is_final=True)
            for label in final.select("value", "classes", "confidence").iter_rows():
                yield _Change(segment_id, field, *label)
        elif field in sources:
            for value in table(sources[field]).filter(segment_id=segment_id)[field]:
                yield _Change(segment_id, field, value)
        else:
            yield _Change(segment_id, field, None if field == "rejected" else previous)


def _apply(change: _Change, record: Row) -> None:
    field, value = change.field, change.value
    if field == "rejected":
        record["flags"] = _with(record["flags"], field, value == YES)
        return
    record[field] = value
    record["checked_fields"] = _with(record["checked_fields"], field, change.is_checked)
    if field in OBSERVED_FIELDS:
        is_single = change.classes and not FIELDS[field].is_list
        record["classes"][field] = next(iter(change.classes or [])) if is_single else change.classes
        record["confidence"][field] = change.confidence
        record["disputed_fields"] = _with(record["disputed_fields"], field, False)
        record["flags"] = _with(record["flags"], "disputed", bool(record["disputed_fields"]))


def _with(items: list[str], item: str, is_present: bool) -> list[str]:
    return [each for each in items if each != item] + [item] * is_present
