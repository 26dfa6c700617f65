"""The policies of the Planning and Review agents, from `assets_config/`."""

from functools import cache
from typing import Self, TypeVar

from pydantic import ValidationError, model_validator

from sa_pipeline.config.files import CONFIG_DIR, read_config
from sa_pipeline.config.settings import Settings
from sa_pipeline.errors import UsageError
from sa_pipeline.schema.contracts import EvidenceKind, OnConflict, Scope
from sa_pipeline.schema.fields import FIELDS

PLANNING_FILE = "policy.yaml"
REVIEW_FILE = "review.yaml"

Policy = TypeVar("Policy", bound=Settings)


class FieldPolicy(Settings):
    names: tuple[str, ...]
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
        if sorted(name for policy in self.fields for name in policy.names) != sorted(FIELDS):
            raise ValueError(f"`names` must hold each of these once: {', '.join(FIELDS)}")
        return self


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
    return _load(PlanningPolicy, PLANNING_FILE)


@cache
def review_policy() -> ReviewPolicy:
    return _load(ReviewPolicy, REVIEW_FILE)


def _load(policy: type[Policy], name: str) -> Policy:
    try:
        return policy.model_validate(read_config(name))
    except ValidationError as error:
        raise UsageError(f"{CONFIG_DIR / name}: {error}") from None
