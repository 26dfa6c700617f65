"""Keeps what was erased out of every run, whatever its source, models or timeline."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from sa_pipeline import observe
from sa_pipeline.audio.clips import Samples
from sa_pipeline.audio.masks import runs
from sa_pipeline.audio.silence import write_silenced
from sa_pipeline.files import replacing
from sa_pipeline.models.protocols import Enhancer
from sa_pipeline.schema.annotations import Annotation
from sa_pipeline.schema.corrections import Place
from sa_pipeline.schema.erasure import Erasure
from sa_pipeline.schema.speech import Hints, Segment
from sa_pipeline.store.erasures import APPLIED

MIN_SILENCE_SECONDS = 0.05


class _AroundSilence:
    """An enhancer that heard the silence would take it for the level of the noise."""

    def __init__(self, enhancer: Enhancer) -> None:
        self._enhancer = enhancer
        self.sample_rate, self.piece_seconds = enhancer.sample_rate, enhancer.piece_seconds

    def enhance(self, samples: Samples, sample_rate: int) -> Samples:
        is_heard, cleaned = np.ones(len(samples), bool), np.zeros_like(samples)
        for first, last in runs(samples == 0):
            is_heard[first:last] = last - first < MIN_SILENCE_SECONDS * sample_rate
        if is_heard.any():
            cleaned[is_heard] = self._enhancer.enhance(samples[is_heard], sample_rate)
        return cleaned


@dataclass(frozen=True)
class Erased:
    erasure: Erasure | None
    """With none, nothing is changed."""

    def silence(self, decoded: Path) -> None:
        if self.erasure:
            with replacing(decoded) as scratch:
                write_silenced(decoded, scratch, self.erasure.silence)

    def note(self) -> None:
        """In the result `recordings`, so that a record that goes missing is noticed."""
        if self.erasure:
            observe.count(APPLIED, self.erasure.count)

    def enhancer(self, enhancer: Enhancer) -> Enhancer:
        return _AroundSilence(enhancer) if self.erasure else enhancer

    def hints(self, hints: Hints) -> Hints:
        return self.erasure.applied_to_hints(hints) if self.erasure else hints

    def segments(self, found: list[Segment]) -> list[Segment]:
        """A recogniser may make up words for silence."""
        return [each for each in found if not (self.erasure and self.erasure.takes(each))]

    def flagged(self, rows: list[Annotation]) -> list[Annotation]:
        return [
            replace(row, flags=(*row.flags, "silenced"))
            if self.erasure and self.erasure.cuts(Place(row.start_time, row.end_time, row.channel))
            else row
            for row in rows
        ]
