"""What the UI shows of each result: its columns, counts and a preview."""

import json
from collections.abc import Callable
from typing import Any

import dagster as dg
import polars as pl

from sa_pipeline.defs.lineage import column_lineage
from sa_pipeline.defs.picture import timeline_markdown
from sa_pipeline.ports import HOST, REVIEW_PORT
from sa_pipeline.schema.annotations import MISMATCH_MEASURES
from sa_pipeline.schema.column_types import without_none
from sa_pipeline.schema.frames import column_dtype, to_current_layout
from sa_pipeline.schema.tables import TABLES, Table
from sa_pipeline.store.home import Home
from sa_pipeline.store.pointer import ResultInfo, result_path

PREVIEW_ROWS = 8
PREVIEW_CHARACTERS = 120

_LINKED_ASSETS = ("corrections", "annotations")
_LABEL_COLUMNS = ("segment_id", "field", "value", "confidence")
_PREVIEW_COLUMNS = {
    "recordings": ("path", "codec", "sample_rate", "channels", "duration_ms", "metadata"),
    "enhanced_audio": ("audio_path", "sample_rate", "frames"),
    "timelines": ("speaker_id", "start_time", "end_time", "language", "text"),
    "segment_clips": ("segment_id", "original_start", "original_end", "original_sample_rate"),
    "transcripts": ("text", "outcome", "text_confidence", *MISMATCH_MEASURES),
    "priors": ("segment_id", "pitch_hz", "syllables_per_second", "loudness_lufs", "snr_db"),
    "contracts": ("segment_id", "field", "evidence", "scope", "notes"),
    "predictions": (*_LABEL_COLUMNS, "basis"),
    "reviews": (*_LABEL_COLUMNS, "round", "verdict", "reason"),
    "corrections": ("correction_id", "segment_id", "field", "value", "state", "reason"),
    "annotations": ("speaker_name", "start_time", "end_time", "text", "caption", "flags"),
}


def column_schema(table: Table[Any]) -> dg.TableSchema:
    return dg.TableSchema(
        [
            dg.TableColumn(
                column.name,
                column_dtype(column).base_type().__name__,
                column.about.description,
                dg.TableColumnConstraints(
                    nullable=without_none(column.python_type) != column.python_type
                ),
            )
            for column in table.columns
        ]
    )


def column_metadata(asset: str) -> dict[str, Any]:
    return {
        "dagster/column_schema": column_schema(TABLES[asset]),
        "dagster/column_lineage": column_lineage(asset),
    }


def result_metadata(
    home: Home, recording_id: str, info: ResultInfo, frame: pl.DataFrame, was_computed: bool
) -> dict[str, Any]:
    frame = to_current_layout(TABLES[info.asset], frame)
    metadata: dict[str, Any] = {
        "dagster/partition_row_count": info.rows,
        **(_FIGURES[info.asset](frame) if info.rows and info.asset in _FIGURES else {}),
        **info.counts,
        "preview": _preview(info.asset, frame),
        "recomputed": was_computed,
        "seconds": info.seconds,
        "fingerprint": info.fingerprint,
        "file": dg.MetadataValue.path(
            result_path(home, recording_id, info.asset, info.fingerprint)
        ),
    }
    if info.asset in _LINKED_ASSETS:
        page = f"http://{HOST}:{REVIEW_PORT}/#/recordings/{recording_id}"
        metadata["listen and correct (run `sa-pipeline review`)"] = dg.MetadataValue.url(page)
    if info.models:
        metadata["models"] = dg.MetadataValue.json(info.models)
    if info.warnings:
        metadata["warnings"] = "\n".join(info.warnings)
    return metadata


def _preview(asset: str, frame: pl.DataFrame) -> dg.MetadataValue[Any]:
    # A table and not Markdown, so that a transcript stays text.
    if asset == "reviews":
        frame = frame.sort(pl.col.rule.is_null(), maintain_order=True)
    names = _PREVIEW_COLUMNS[asset]
    rows = frame.select(names).head(PREVIEW_ROWS).to_dicts()
    return dg.MetadataValue.table(
        [dg.TableRecord({name: _cell(value) for name, value in row.items()}) for row in rows],
        dg.TableSchema([dg.TableColumn(name) for name in names]),
    )


def _cell(value: Any) -> str:
    if value is None:
        return ""
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return text if len(text) <= PREVIEW_CHARACTERS else text[:PREVIEW_CHARACTERS] + "…"


def _counted(frame: pl.DataFrame, **figures: pl.Expr) -> dict[str, Any]:
    row = frame.select(**figures).row(0, named=True)
    return {name: round(value, 3) for name, value in row.items() if value is not None}


def _speech(frame: pl.DataFrame) -> dict[str, Any]:
    return _counted(
        frame,
        speakers=pl.col.speaker_id.n_unique(),
        speech_seconds=(pl.col.end_time - pl.col.start_time).sum() / 1000,
    ) | {"timeline": dg.MetadataValue.md(timeline_markdown(frame))}


_FIGURES: dict[str, Callable[[pl.DataFrame], dict[str, Any]]] = {
    "recordings": lambda frame: _counted(frame, audio_seconds=pl.col.duration_ms.sum() / 1000),
    "timelines": _speech,
    "transcripts": lambda frame: _counted(
        frame,
        corrected=(pl.col.outcome == "corrected").sum(),
        rejected_corrections=(pl.col.outcome == "rejected").sum(),
        mean_text_confidence=pl.col.text_confidence.mean(),
        mismatched=(pl.sum_horizontal(MISMATCH_MEASURES) > 0).sum(),
        unchecked=pl.col.uncovered_ms.is_null().sum(),
    ),
    "priors": lambda frame: _counted(
        frame, median_snr_db=pl.col.snr_db.median(), median_pitch_hz=pl.col.pitch_hz.median()
    ),
    "contracts": lambda frame: _counted(frame, adapted=(pl.col.notes.list.len() > 0).sum()),
    "predictions": lambda frame: _counted(frame, unknown_share=pl.col.value.is_null().mean()),
    "reviews": lambda frame: _counted(
        frame,
        objections=(pl.col.verdict == "disputed").sum(),
        still_disputed=(pl.col.is_final & (pl.col.verdict == "disputed")).sum(),
    ),
    "corrections": lambda frame: _counted(
        frame,
        corrections=pl.col.correction_id.n_unique(),
        unplaced=pl.col.correction_id.filter(pl.col.state == "unplaced").n_unique(),
    ),
    "annotations": lambda frame: (
        _speech(frame) | _counted(frame, flagged=(pl.col("flags").list.len() > 0).sum())
    ),
}
