"""Records of the Planning agent: contracts, and the bounded context that they admit."""

from dataclasses import dataclass
from typing import Annotated, Literal

from sa_pipeline.schema.columns import Column, FieldName, RecordingId, SegmentId
from sa_pipeline.schema.fields import Field

EvidenceKind = Literal[
    "clip",
    "statistics",
    "voice_type",
    "speaker_history",
    "speaker_speech",
    "emotion_prior",
    "vocal_events",
    "neighbours",
    "acoustics",
    "scene_events",
    "recording_scene",
    "transcript",
    "labels",
    "recording_summary",
]
Scope = Literal["segment", "speaker", "neighbours", "recording"]
OnConflict = Literal["follow_speaker", "follow_measurement", "follow_audio", "abstain"]


@dataclass(frozen=True, slots=True)
class SpeakerHistory:
    segment_count: int
    speech_ms: int
    anchor_ids: tuple[str, ...]
    """The speaker's few longest, cleanest segments, on which the voice is judged first."""
    pitch_hz: float | None
    pitch_range_semitones: float | None
    energy_db: float | None
    syllables_per_second: float | None


@dataclass(frozen=True, slots=True)
class Neighbour:
    position: Literal["previous", "next"]
    segment_id: str
    speaker_id: str
    is_same_speaker: bool
    gap_ms: int
    """Negative where the two overlap."""
    text: str
    likely_emotion: str | None


@dataclass(frozen=True, slots=True)
class RecordingScene:
    """What the recording sounds like as a whole. It holds nothing that comes from the words."""

    snr_db: float | None
    environment: str | None
    background_sounds: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class RecordingSummary:
    form: Literal["monologue", "dialogue", "discussion"]
    source_kind: str | None
    """From the manifest, such as `podcast`."""
    topic: str | None
    """From the manifest."""
    keywords: tuple[str, ...]
    """Words that recur across the transcript; empty if none does."""
    language: str | None
    speaker_count: int
    segment_count: int
    main_speaker_id: str | None
    """A speaker who holds most of the talk, if one does."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Contract:
    recording_id: RecordingId
    segment_id: SegmentId
    field: FieldName
    target: Annotated[str, Column("What the label must describe.")]
    evidence: Annotated[tuple[EvidenceKind, ...], Column("What may be used, strongest first.")]
    weak_evidence: Annotated[tuple[EvidenceKind, ...], Column("The part that only supports.")]
    scope: Annotated[Scope, Column("How far the context reaches.")]
    on_conflict: Annotated[OnConflict, Column("What a revision does.")]
    notes: Annotated[tuple[str, ...], Column("Why this segment departs from the field's policy.")]
    speaker_history: Annotated[SpeakerHistory | None, Column("Kept if admitted.")] = None
    neighbours: Annotated[tuple[Neighbour, ...] | None, Column("Kept if admitted.")] = None
    recording_scene: Annotated[RecordingScene | None, Column("Kept if admitted.")] = None
    recording_summary: Annotated[RecordingSummary | None, Column("Kept if admitted.")] = None
    declaration: Annotated[Field | None, Column("For a field with its own words.")] = None
