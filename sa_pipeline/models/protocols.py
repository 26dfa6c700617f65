"""What the stages ask of a model. Audio is mono float32, at 16 kHz unless said otherwise."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from sa_pipeline.audio.clips import Clip, Samples
from sa_pipeline.schema.priors import EmotionScores, SoundEvent

UNIDENTIFIED = "unidentified"
"""The name of a background that cannot be named, or of a stretch that may hold a vocal event."""
MIN_EVENT_SCORE = 0.3
"""From here an event is stated. A fainter one only forbids saying that there is none."""


class Enhancer(Protocol):
    sample_rate: int | None
    """The rate that the model works at; None if any will do."""
    piece_seconds: int
    """Long audio is enhanced in overlapped pieces of this length."""

    def enhance(self, samples: Samples, sample_rate: int) -> Samples:
        """Return as many samples as were given, at the same level."""


class SpeakerEmbedder(Protocol):
    def embed(self, clips: Sequence[Samples]) -> NDArray[np.float32]:
        """Return one unit vector a clip."""


class Segmenter(Protocol):
    def segment(self, windows: Samples) -> NDArray[np.float32]:
        """For windows of 10 s: each frame's chance of nobody, 1, 2, 3, 1+2, 1+3 and 2+3 talking."""


class EmotionModel(Protocol):
    def score_emotion(self, samples: Samples) -> EmotionScores | None:
        """Return a probability for each class that the model has, or None to abstain."""


class EventDetector(Protocol):
    """One that would miss a laugh or a cough sets `rules_out_vocal_events = False`."""

    def detect(self, clip: Clip) -> list[SoundEvent]:
        """Return the events inside the clip, timed from the recording's start."""
