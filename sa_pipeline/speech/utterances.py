"""The speech that Whisper hears in one piece."""

from dataclasses import dataclass

from sa_pipeline.schema.speech import Word
from sa_pipeline.speech.activity import Span

MAX_UTTERANCE_MS = 28_000


@dataclass(frozen=True, slots=True)
class Utterance:
    span: Span
    language: str | None = None
    language_confidence: float | None = None
    """None if the language was given."""
    speaker: str | None = None
    words: tuple[Word, ...] = ()
    is_decoded: bool = False
    cantonese_score: float | None = None
    """From `models.cantonese_probe`, for what was found to be Chinese."""
