"""The policies of the Planning and Review agents, from `assets_config/`."""

from functools import cache
from typing import Self, get_args

from pydantic import model_validator

from sa_pipeline.config.settings import Settings, read_settings
from sa_pipeline.schema.contracts import EvidenceKind, OnConflict, Scope
from sa_pipeline.schema.fields import FIELDS, Field, Group

PLANNING_FILE = "policy.yaml"
REVIEW_FILE = "review.yaml"


class FieldPolicy(Settings):
    names: tuple[str, ...]
    """Groups, and fields that depart from their group."""
    evidence: tuple[EvidenceKind, ...]
    weak: tuple[EvidenceKind, ...] = ()
    scope: Scope
    on_conflict: OnConflict


class PlanningPolicy(Settings):
    fields: tuple[FieldPolicy, ...]
    short_clip_ms: int
    noisy_snr_db: float
    overlap_ratio: float
    min_speaker_purity: float
    anchors_per_speaker: int
    neighbour_gap_ms: int
    neighbour_characters: int
    keywords: int

    @model_validator(mode="after")
    def _covers_each_field_once(self) -> Self:
        names = [name for policy in self.fields for name in policy.names]
        groups = set(get_args(Group))
        if len(set(names)) < len(names) or not groups <= set(names) <= {*groups, *FIELDS}:
            raise ValueError(f"`names` holds each of {sorted(groups)} once, and any fields once")
        return self

    def of(self, field: Field) -> FieldPolicy:
        by_name = {name: policy for policy in self.fields for name in policy.names}
        return by_name.get(field.name if field.name in FIELDS else "") or by_name[field.group]


class ReviewPolicy(Settings):
    min_witnesses: int
    speaker_majority: float
    scene_majority: float
    flat_range_semitones: float
    raised_semitones: float
    raised_db: float
    heard_emotion_score: float
    habitual_emotion_score: float
    above_habit_margin: float
    passing_emotion_confidence: float
    opposed_emotions: dict[str, tuple[str, ...]]
    emotions_ruled_out: dict[str, tuple[str, ...]]
    lowest_female_pitch_hz: float
    highest_male_pitch_hz: float
    lowest_child_pitch_hz: float
    strong_event_score: float
    sound_words: dict[str, tuple[str, ...]]


@cache
def planning_policy() -> PlanningPolicy:
    return read_settings(PlanningPolicy, PLANNING_FILE)


@cache
def review_policy() -> ReviewPolicy:
    return read_settings(ReviewPolicy, REVIEW_FILE)
