"""Embeddings of a recording's speech, on a sliding window."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from sa_pipeline.audio.clips import Audio, Samples
from sa_pipeline.models.calibration import Calibration
from sa_pipeline.models.protocols import SpeakerEmbedder
from sa_pipeline.speakers.clusters import Labels
from sa_pipeline.speech.activity import Span
from sa_pipeline.speech.phases import Phase

WINDOW_MS = 1590
WINDOW_STEPS = 3
"""So many steps on, a window shares no audio with this one."""
WINDOWS_PER_CALL = 128
TYPICAL_SPREAD_VOTES = 3
"""The embedder's usual spread counts as this many measurements, to steady a short recording."""


@dataclass(frozen=True)
class VoicePrints:
    """One row a window, in the order of the spans that the windows lie in."""

    vectors: Samples
    starts: Labels
    ends: Labels
    owners: Labels
    """The index of each window's span."""

    @property
    def seconds(self) -> Samples:
        return ((self.ends - self.starts) / 1000).astype(np.float32)

    def rows_by_span(self) -> list[range]:
        edges = np.flatnonzero(np.diff(self.owners, prepend=-1, append=-1))
        return [range(*pair) for pair in pairwise(edges.tolist())]

    def spread(self, calibration: Calibration) -> float:
        """How much one voice varies here, judged by neighbouring windows with no pause between."""
        earlier = np.flatnonzero(self.owners[:-WINDOW_STEPS] == self.owners[WINDOW_STEPS:])
        alike = np.einsum("ij,ij->i", self.vectors[:-WINDOW_STEPS], self.vectors[WINDOW_STEPS:])
        usual = [calibration.spread] * TYPICAL_SPREAD_VOTES
        return float(np.median([*(1 - alike[earlier]), *usual]))


def take_prints(audio: Audio, spans: Sequence[Span], embedder: SpeakerEmbedder) -> VoicePrints:
    """Every span, of which there must be one, gets at least one window."""
    windows = [(*window, owner) for owner, span in enumerate(spans) for window in _windows(span)]
    vectors = embed_spans(audio, [Span(*window[:2]) for window in windows], embedder, Phase.VOICES)
    return VoicePrints(np.array(list(vectors)), *np.array(windows).T)


def embed_spans(
    audio: Audio, spans: Sequence[Span], embedder: SpeakerEmbedder, phase: Phase
) -> Iterator[Samples]:
    for first in range(0, len(spans), WINDOWS_PER_CALL):
        batch = spans[first : first + WINDOWS_PER_CALL]
        vectors = embedder.embed([audio.read(*span) for span in batch])
        phase.report(first + len(batch), len(spans))
        yield from vectors


def _windows(span: Span) -> list[Span]:
    steps = round((span.duration - WINDOW_MS) * WINDOW_STEPS / WINDOW_MS)
    if steps < 1:
        return [span]
    starts = np.linspace(span.start, span.end - WINDOW_MS, steps + 1).astype(int).tolist()
    return [Span(start, start + WINDOW_MS) for start in starts]
