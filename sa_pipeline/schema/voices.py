"""Speakers matched across recordings. The table belongs to the corpus, not to one recording."""

from dataclasses import dataclass
from typing import Annotated

from sa_pipeline.schema.columns import Column, RecordingId, SpeakerId
from sa_pipeline.schema.tables import Table

ID_DIGITS = 12
VOICE_PREFIX = "voice_"
GROUP_PREFIX = "group_"

SpeakerKey = tuple[str, str]
"""A recording's id and one of its speakers."""


@dataclass(frozen=True, slots=True)
class Voice:
    recording_id: RecordingId
    speaker_id: SpeakerId
    voice_id: Annotated[
        str,
        Column(
            "The speaker in the corpus. Matched strictly: one person may have several.",
            pattern=f"{VOICE_PREFIX}[0-9a-f]{{{ID_DIGITS}}}",
        ),
    ]
    split_group: Annotated[
        str,
        Column(
            "Voices that may be one person. Keep each group on one side of a train/test split.",
            pattern=f"{GROUP_PREFIX}[0-9a-f]{{{ID_DIGITS}}}",
        ),
    ]
    heard_ms: Annotated[int, Column("The speech that the match rests on.", minimum=0)]


VOICES = Table(
    "voices",
    Voice,
    ("recording_id", "speaker_id"),
    "One row a recording and speaker: who that is in the whole corpus, as last matched.",
)
