"""The final record. Its attributes, in order, are the keys of the final JSON."""

from dataclasses import dataclass, field
from typing import Annotated, Literal

from sa_pipeline.schema.columns import (
    Column,
    EndTime,
    Language,
    RecordingId,
    SegmentId,
    SpeakerId,
    StartTime,
)
from sa_pipeline.schema.fields import FIELDS, OBSERVED_FIELDS
from sa_pipeline.schema.speech import OwnChannel, SpokenText, Words
from sa_pipeline.schema.traits import TRAITS, Traits, unknown_traits

Flag = Literal[
    "disputed",
    "overlap",
    "clipped",
    "music",
    "singing",
    "noisy",
    "doubtful_text",
    "rejected",
    "silenced",
]
Classes = dict[str, str | tuple[str, ...] | None]

MISMATCH_MEASURES = ("uncovered_ms", "unsupported_share")
"""Above zero where a text does not match its audio."""
MEASURES = (
    *("pitch_hz", "pitch_std_hz", "pitch_range_semitones", "syllables_per_second", "pause_ratio"),
    *("energy_db", "loudness_lufs", "snr_db", "clipping_ratio", "bandwidth_hz"),
    *("overlap_ratio", "speaker_purity", "text_confidence", *MISMATCH_MEASURES),
    *("cutoff_hz", "dnsmos_sig", "dnsmos_bak", "dnsmos_ovrl"),
)

_CLASS_TYPES = {name: tuple[str, ...] if FIELDS[name].is_list else str for name in OBSERVED_FIELDS}


def _defined(name: str) -> Column:
    return Column(f"{FIELDS[name].definition} Null means unknown.")


@dataclass(frozen=True, slots=True, kw_only=True)
class Annotation:
    speaker_id: SpeakerId
    speaker_name: Annotated[str, Column("A name given, else the number and age band.")]
    start_time: StartTime
    end_time: EndTime
    language: Language
    text: Annotated[str, Column("The transcript.")]
    text_and_paralanguage: Annotated[str, Column("The transcript with pauses and vocal events.")]
    gender: Annotated[str | None, _defined("gender")]
    age: Annotated[str | None, _defined("age")]
    accent: Annotated[str | None, _defined("accent")]
    pitch: Annotated[str | None, _defined("pitch")]
    speed: Annotated[str | None, _defined("speed")]
    rhythm: Annotated[str | None, _defined("rhythm")]
    tone: Annotated[str | None, _defined("tone")]
    texture: Annotated[str | None, _defined("texture")]
    pronunciation: Annotated[str | None, _defined("pronunciation")]
    emotion: Annotated[str | None, _defined("emotion")]
    paralinguistic: Annotated[str | None, _defined("paralinguistic")]
    environment: Annotated[str | None, _defined("environment")]
    background_sound: Annotated[str | None, _defined("background_sound")]
    caption: Annotated[str | None, _defined("caption")]
    contextual_inference: Annotated[str | None, _defined("contextual_inference")]
    recording_id: RecordingId
    segment_id: SegmentId
    flags: Annotated[tuple[Flag, ...], Column("Reasons for care.")]
    disputed_fields: Annotated[tuple[str, ...], Column("Fields that review could not settle.")]
    classes: Annotated[Classes, Column("Each observed field's class.", keys=_CLASS_TYPES)]
    confidence: Annotated[
        dict[str, float | None],
        Column(
            "Each observed field's confidence.",
            keys=dict.fromkeys(OBSERVED_FIELDS, float),
            are_shares=True,
        ),
    ]
    measures: Annotated[
        dict[str, float | None],
        Column("Numbers to filter by.", keys=dict.fromkeys(MEASURES, float)),
    ]
    words: Words
    spoken_text: SpokenText = None
    channel: OwnChannel = None
    checked_fields: Annotated[
        tuple[str, ...], Column("Fields that a person corrected or confirmed.")
    ] = ()
    traits: Annotated[
        Traits, Column("Each measured trait's class.", keys=dict.fromkeys(TRAITS, str))
    ] = field(default_factory=unknown_traits)
