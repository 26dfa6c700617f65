"""Hears Cantonese in Whisper's odds on the languages it is not: see weights/MODEL_CARD.md."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

WEIGHTS = Path(__file__).parent / "weights" / "cantonese_probe.json"


@dataclass(frozen=True)
class Probe:
    encoder_width: int
    """Tells the size of Whisper that it was fitted on. Another's odds mean something else."""
    weights: Mapping[str, float]
    bias: float

    def score(self, odds: Mapping[str, float], encoder_width: int) -> float | None:
        """About -1 for Mandarin and +1 for Cantonese. None for another size of Whisper."""
        if encoder_width != self.encoder_width or not self.weights.keys() <= odds.keys():
            return None
        features = log_odds(odds, list(self.weights))
        return float(features @ list(self.weights.values()) + self.bias)


def log_odds(odds: Mapping[str, float], languages: Sequence[str]) -> NDArray[np.float64]:
    logs = np.log([odds[language] + 1e-12 for language in languages])
    return logs - logs.mean()


@cache
def shipped() -> Probe:
    return Probe(**json.loads(WEIGHTS.read_text(encoding="utf-8")))
