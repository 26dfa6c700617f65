"""The tables, in the order in which they are made. Each is one asset and one view."""

import dataclasses
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Generic, TypeVar, get_args, get_type_hints

from sa_pipeline.schema.annotations import Annotation
from sa_pipeline.schema.columns import Column
from sa_pipeline.schema.contracts import Contract
from sa_pipeline.schema.corrections import PlacedEdit
from sa_pipeline.schema.labels import Prediction, Review
from sa_pipeline.schema.priors import Prior
from sa_pipeline.schema.speech import EnhancedAudio, Recording, Segment, SegmentClip, Transcript

Row = TypeVar("Row")


@dataclass(frozen=True, eq=False)
class TableColumn:
    name: str
    python_type: Any
    about: Column
    parent: str | None
    """The attribute that holds it, if it belongs to an inlined record."""


@dataclass(frozen=True)
class Table(Generic[Row]):
    name: str
    record: type[Row]
    key: tuple[str, ...]
    description: str
    descriptive_columns: tuple[str, ...] = ()
    """Columns that nothing downstream reads, so that changing them makes nothing stale."""

    @cached_property
    def columns(self) -> tuple[TableColumn, ...]:
        return tuple(_columns_of(self.record))


def _columns_of(record: Any, parent: str | None = None) -> Iterator[TableColumn]:
    hints = get_type_hints(record, include_extras=True)
    for field in dataclasses.fields(record):
        python_type, about = get_args(hints[field.name])
        if about.inline:
            yield from _columns_of(python_type, field.name)
        else:
            yield TableColumn(field.name, python_type, about, parent)


RECORDINGS = Table(
    "recordings",
    Recording,
    ("recording_id",),
    "One row a recording: its source, hash and format, and the lossless copy kept in the home.",
    descriptive_columns=("path", "metadata"),
)
ENHANCED_AUDIO = Table(
    "enhanced_audio",
    EnhancedAudio,
    ("recording_id",),
    "One row a recording: its audio with the noise removed, on which prosody is measured.",
)
TIMELINES = Table(
    "timelines",
    Segment,
    ("segment_id",),
    "One row a segment: who speaks, when, and the draft text.",
)
SEGMENT_CLIPS = Table(
    "segment_clips",
    SegmentClip,
    ("segment_id",),
    "One row a segment: its span of samples in the original and the enhanced audio.",
)
TRANSCRIPTS = Table(
    "transcripts",
    Transcript,
    ("segment_id",),
    "One row a segment: the draft, checked against its clip.",
)
PRIORS = Table(
    "priors",
    Prior,
    ("segment_id",),
    "One row a segment: measured prosody, voice quality and noise; emotion scores; sound events.",
)
CONTRACTS = Table(
    "contracts",
    Contract,
    ("segment_id", "field"),
    "Planning agent. One row a segment and field: the evidence that its label may rest on.",
)
PREDICTIONS = Table(
    "predictions",
    Prediction,
    ("segment_id", "field"),
    "Labeling agent. One row a segment and observed field: the first label under its contract.",
)
REVIEWS = Table(
    "reviews",
    Review,
    ("segment_id", "field", "round"),
    "Review agent. One row a segment, field and round: the label, the verdict and its reason.",
)
CORRECTIONS = Table(
    "corrections",
    PlacedEdit,
    ("correction_id", "field", "segment_id"),
    "One row for each field that a person corrected or confirmed, and segment that it falls on.",
)
ANNOTATIONS = Table(
    "annotations",
    Annotation,
    ("segment_id",),
    "One row a segment: speaker, times, transcript and the 15 fields, as in the final JSON.",
)

TABLES: dict[str, Table[Any]] = {
    table.name: table
    for table in (
        *(RECORDINGS, ENHANCED_AUDIO, TIMELINES, SEGMENT_CLIPS, TRANSCRIPTS),
        *(PRIORS, CONTRACTS, PREDICTIONS, REVIEWS, CORRECTIONS, ANNOTATIONS),
    )
}
