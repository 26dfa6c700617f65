"""A classifier moved along a clip, so that each class has a score for each moment."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol, cast

import numpy as np
from numpy.typing import NDArray

from sa_pipeline.audio.clips import Clip, Samples
from sa_pipeline.models.class_labels import Columns
from sa_pipeline.schema.priors import SoundEvent


class WindowClassifier(Protocol):
    sample_rate: int
    labels: list[str]
    columns: Columns

    def classify(self, windows: Sequence[Samples]) -> NDArray[np.float32]:
        """A row of probabilities for each window. They are equally long, and at its own rate."""


@dataclass(frozen=True)
class Track:
    scores: dict[str, NDArray[np.float32]]
    """For each `kind.class`, its best label's score in each window."""
    times: list[int]
    """The borders between the windows: each speaks for the time nearest to its middle."""

    def event(self, target: str, windows: slice, score: float) -> SoundEvent:
        kind, name = target.split(".")
        span = self.times[windows.start], self.times[windows.stop]
        return SoundEvent(cast(Any, kind), name, *span, score)


def slide(
    classifier: WindowClassifier, clip: Clip, samples: Samples, size: int, hop: int, lead: int = 0
) -> Track:
    """`samples` are the clip's, after `lead` samples of padding."""
    size = min(size, len(samples))
    spare = len(samples) - size
    starts = np.linspace(0, spare, 1 + math.ceil(spare / hop)).round().astype(int)
    scores = classifier.classify([samples[start : start + size] for start in starts])
    borders = [lead, *((starts[:-1] + starts[1:] + size) / 2), len(samples)]
    offsets = (math.ceil(1000 * (at - lead) / classifier.sample_rate) for at in borders)
    return Track(
        {target: scores[:, own].max(axis=1) for target, own in classifier.columns.items()},
        [min(clip.start_time + offset, clip.end_time) for offset in offsets],
    )


def stretches(is_heard: NDArray[np.bool_], bridged: int = 0) -> list[slice]:
    """The runs of true values, across gaps of up to `bridged`."""
    heard = np.flatnonzero(is_heard)
    runs = np.split(heard, np.flatnonzero(np.diff(heard) > bridged + 1) + 1)
    return [slice(int(run[0]), int(run[-1]) + 1) for run in runs if len(run)]
