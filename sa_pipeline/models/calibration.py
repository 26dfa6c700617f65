"""What the distances between one embedder's vectors mean. Every limit on them is here."""

from dataclasses import dataclass, replace
from typing import NamedTuple


class Odds(NamedTuple):
    """Weights for the log-odds that two groups of speech in one recording are one voice.

    `speakers.groups.Judge` has their terms, and `benchmarks.conversations` scores them.
    """

    bias: float
    distance: float
    spread: float
    brevity: float
    brevity_squared: float
    heard_apart: float
    heard_together: float


@dataclass(frozen=True)
class Calibration:
    odds: Odds
    spread: float
    """The usual cosine distance between two windows of one voice in one breath."""
    corpus_spread: float
    """The same over all of a speaker's speech, at least. The limits below are shares of it."""
    surely_one: float
    """Speakers of two recordings that lie closer are one voice."""
    possibly_one: float
    """Those that lie closer stay on one side of a split."""
    same_take: float
    """Brief speech that lies closer is one recording played again, such as a jingle."""
    window_doubt: float
    """How far chance moves the embedding of a single window. More windows divide it."""


GE2E = Calibration(
    Odds(0.25, -7.43, 2.66, 2.29, -0.56, -4.93, 1.6),
    spread=0.25,
    corpus_spread=1 / 3,
    surely_one=0.24,
    possibly_one=0.5,
    same_take=0.15,
    window_doubt=0.45,
)
MARGIN_TRAINED = Calibration(
    Odds(7.9, -7.5, 7.5, 2.3, -0.65, -4.0, 1.0),
    spread=0.4,
    corpus_spread=0.5,
    surely_one=0.4,
    possibly_one=0.68,
    same_take=0.15,
    window_doubt=0.45,
)
"""Set on CAM++. Its distances count in spreads, which carries it over to models trained alike."""
UNKNOWN = replace(GE2E, odds=GE2E.odds._replace(bias=6.86, spread=-GE2E.odds.distance))
"""The same as GE2E's at its usual spread, but following the spread that is measured."""


def calibration_of(embedder: object) -> Calibration:
    return getattr(embedder, "calibration", UNKNOWN)


def calibration_for(backend: str) -> Calibration:
    """That of the backend's embedder, without loading it."""
    return {"ge2e": GE2E, "onnx": MARGIN_TRAINED}.get(backend, UNKNOWN)
