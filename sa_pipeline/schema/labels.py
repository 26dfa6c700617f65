"""Records of the Labeling and Review agents."""

from dataclasses import dataclass
from typing import Annotated, Literal

from sa_pipeline.schema.columns import Column, FieldName, RecordingId, SegmentId, share
from sa_pipeline.schema.fields import Intensity


@dataclass(frozen=True, slots=True)
class Label:
    value: Annotated[str | None, Column("The label in words; null means unknown.")]
    classes: Annotated[
        tuple[str, ...] | None, Column("One class, or any number for a list field; null: unknown.")
    ]
    confidence: Annotated[float | None, share("The fitted chance that it is right, else null.")]
    basis: Annotated[str, Column("What the label rests on, or why there is none.")]
    intensity: Annotated[Intensity | None, Column("For emotion alone.")] = None

    @classmethod
    def unknown(cls, reason: str) -> "Label":
        return cls(value=None, classes=None, confidence=None, basis=reason)

    @property
    def only_class(self) -> str | None:
        return self.classes[0] if self.classes else None


@dataclass(frozen=True, slots=True)
class Prediction:
    recording_id: RecordingId
    segment_id: SegmentId
    field: FieldName
    label: Annotated[Label, Column("The first answer.", inline=True)]


@dataclass(frozen=True, slots=True)
class Review:
    recording_id: RecordingId
    segment_id: SegmentId
    field: FieldName
    round: Annotated[int, Column("0 judges the prediction; later rounds judge revisions.", 0)]
    label: Annotated[Label, Column("The label that was judged.", inline=True)]
    verdict: Annotated[Literal["accepted", "disputed", "unreviewed"], Column("The verdict.")]
    rule: Annotated[str | None, Column("The check that objected.")]
    reason: Annotated[str, Column("Why.")]
    is_final: Annotated[bool, Column("This row's label is the one in `annotations`.")]
