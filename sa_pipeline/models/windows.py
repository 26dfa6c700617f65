"""What one pass of the encoder leaves of a few seconds of audio, and the heads that read it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sa_pipeline.audio.clips import MODEL_RATE

FRAME_SAMPLES = MODEL_RATE // 50
"""The encoder gives one state every 20 ms."""
BLOCK_FRAMES = 5
BLOCK_SAMPLES = BLOCK_FRAMES * FRAME_SAMPLES

Features = NDArray[np.float32]
Scores = dict[str, float]


@dataclass(frozen=True)
class Window:
    """A state is every layer's output, side by side."""

    start: int
    """In samples from the clip's start, like `stop`."""
    stop: int
    seconds: float
    """Of sound, pauses not counted."""
    mean: Features
    """The mean state of what sounds."""
    quiet: Features
    """The mean state of the quietest frames, where the background and the room show."""
    bands: Features
    """Quantiles of each frequency band's level."""
    blocks: Features
    """The mean state of each 100 ms."""


@dataclass(frozen=True)
class Head:
    """A linear classifier with its calibration folded in."""

    classes: tuple[str, ...]
    weight: Features
    bias: Features
    doubt: Features | float = 0.0
    """Each class's probability that no feature can take away: some voices mislead the head."""

    def logits(self, features: Features) -> Features:
        return features @ self.weight + self.bias

    def probabilities(self, features: Features) -> Features:
        return self._probabilities_of(self.logits(features))

    def scores(self, features: Features) -> Scores:
        return self.scores_of(self.logits(features))

    def scores_of(self, logits: Features) -> Scores:
        return dict(zip(self.classes, self._probabilities_of(logits).tolist(), strict=True))

    def _probabilities_of(self, logits: Features) -> Features:
        odds = np.exp(logits - logits.max(axis=-1, keepdims=True))
        return (1 - np.sum(self.doubt)) * odds / odds.sum(axis=-1, keepdims=True) + self.doubt


def heads_in(arrays: Mapping[str, Any]) -> dict[str, Head]:
    return {
        name: Head(
            tuple(arrays[f"{name}.classes"].tolist()),
            *(arrays[f"{name}.{part}"] for part in ("weight", "bias", "doubt")),
        )
        for name in arrays["heads"].tolist()
    }


def as_arrays(heads: Mapping[str, Head]) -> dict[str, Any]:
    parts = {f"{name}.{part}": x for name, head in heads.items() for part, x in vars(head).items()}
    return {"heads": list(heads), **parts}
