"""Where a recording holds speech, and where it can be cut without cutting a word."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from sa_pipeline.audio.clips import Audio, Samples
from sa_pipeline.audio.masks import runs
from sa_pipeline.models.vad import FRAME_MS, FRAME_SAMPLES, SileroVad
from sa_pipeline.speech.phases import Phase

SPEECH_STARTS = 0.5
SPEECH_ENDS = 0.3
MIN_PAUSE_MS = 96
MIN_SPEECH_MS = 128
BLIP_REACH_MS = 300
PAD_MS = 200
"""Kept on each side of speech, for the weak consonants that the VAD misses."""
FAINT_DB = 25
DIP_SIDE_MS = 250
VAD_PEAK = 0.3
MAX_VAD_GAIN = 100
"""The VAD misses very quiet speech, so a quiet block is raised towards that peak."""


class Span(NamedTuple):
    start: int
    end: int

    @property
    def duration(self) -> int:
        return self.end - self.start

    def shared_with(self, other: "Span") -> int:
        return max(0, min(self.end, other.end) - max(self.start, other.start))


@dataclass(frozen=True)
class Activity:
    """One value a VAD frame: 11 MB for twelve hours."""

    probabilities: Samples
    levels_db: Samples
    duration_ms: int

    def speech(self, within: Span | None = None) -> list[Span]:
        """The stretches between pauses, in order and unpadded."""
        within = within or Span(0, self.duration_ms)
        frames = frames_of(within)
        chances = self.probabilities[frames]
        offset = frames.start * FRAME_MS
        spans = (
            Span(
                max(within.start, offset + first * FRAME_MS),
                min(within.end, self.duration_ms, offset + last * FRAME_MS),
            )
            for first, last in runs(chances >= SPEECH_ENDS)
            if chances[first:last].max() >= SPEECH_STARTS
        )
        return _without_blips(joined(spans, MIN_PAUSE_MS))

    def sounding(self, within: Span) -> list[Span]:
        """The speech without its faint moments, which the VAD holds on to: closures and echoes."""
        found = []
        for span in self.speech(within):
            frames = frames_of(span)
            levels = self.levels_db[frames]
            for first, last in runs(levels >= np.quantile(levels, 0.9) - FAINT_DB):
                start, end = ((frames.start + frame) * FRAME_MS for frame in (first, last))
                found.append(Span(max(span.start, start), min(span.end, end)))
        return found

    def speech_ms(self, span: Span) -> int:
        return int((self.probabilities[frames_of(span)] >= SPEECH_STARTS).sum()) * FRAME_MS

    def certainty(self, span: Span) -> float:
        """How sure the VAD is, on average, of what it takes for speech in the span."""
        chances = self.probabilities[frames_of(span)]
        speech = chances[chances >= SPEECH_ENDS]
        return float(speech.mean()) if len(speech) else 0.0

    def quietest(self, span: Span) -> int:
        """The moment of the span that is least like speech."""
        frames = frames_of(span)
        cost = self.levels_db[frames] + 20 * self.probabilities[frames]
        if not len(cost):
            return span.start
        # Over three frames, so that a pause beats the closure of a stop consonant.
        smoothed = np.convolve(np.pad(cost, 1, mode="edge"), [1, 2, 1], mode="valid")
        moment = (frames.start + int(smoothed.argmin())) * FRAME_MS + FRAME_MS // 2
        return min(max(moment, span.start), span.end)

    def dip_db(self, moment: int) -> float:
        """How far the level lies below the quieter of the peaks on its two sides."""
        sides = Span(max(0, moment - DIP_SIDE_MS), moment + 1), Span(moment, moment + DIP_SIDE_MS)
        peak = min(self.levels_db[frames_of(side)].max() for side in sides)
        return float(peak - self.levels_db[moment // FRAME_MS])

    def split(self, span: Span, max_ms: int) -> list[Span]:
        """Parts of at most `max_ms` that cover the span, cut at its quietest moments."""
        parts = []
        while span.duration > max_ms:
            latest = min(span.start + max_ms, span.end - max_ms // 4)
            cut = self.quietest(Span(span.start + max_ms // 4, latest))
            parts.append(Span(span.start, cut))
            span = Span(cut, span.end)
        return [*parts, span]

    def padded(self, spans: Sequence[Span]) -> list[Span]:
        """Widen ordered spans. Neighbours share a short pause at its quietest moment."""
        starts = [max(0, span.start - PAD_MS) for span in spans]
        ends = [min(self.duration_ms, span.end + PAD_MS) for span in spans]
        for left in range(len(spans) - 1):
            if ends[left] > starts[left + 1]:
                pause = Span(spans[left].end, spans[left + 1].start)
                cut = self.quietest(pause)
                ends[left], starts[left + 1] = min(ends[left], cut), max(starts[left + 1], cut)
        return [Span(*edges) for edges in zip(starts, ends, strict=True)]


def detect_activity(audio: Audio) -> Activity:
    vad = SileroVad()
    probabilities, levels = [np.zeros(0, np.float32)], [np.zeros(0, np.float32)]
    done_ms = 0
    for frames in _framed(audio):
        gain = np.clip(VAD_PEAK / max(np.abs(frames).max(), 1e-9), 1, MAX_VAD_GAIN)
        probabilities.append(vad.probabilities(frames * np.float32(gain)))
        levels.append(10 * np.log10(frames.var(axis=1) + 1e-10))
        done_ms += len(frames) * FRAME_MS
        Phase.ACTIVITY.report(done_ms, audio.duration_ms)
    return Activity(np.concatenate(probabilities), np.concatenate(levels), audio.duration_ms)


def joined(spans: Iterable[Span], min_gap_ms: int) -> list[Span]:
    """Merge spans, ordered by start, across every gap shorter than `min_gap_ms`."""
    merged: list[Span] = []
    for span in spans:
        if merged and span.start - merged[-1].end < min_gap_ms:
            merged[-1] = Span(merged[-1].start, max(merged[-1].end, span.end))
        else:
            merged.append(span)
    return merged


def _without_blips(spans: Sequence[Span]) -> list[Span]:
    """A blip just beside speech is a weak syllable of it, and a lone one is a click."""
    merged: list[Span] = []
    for span in spans:
        is_near = merged and span.start - merged[-1].end < BLIP_REACH_MS
        if is_near and min(span.duration, merged[-1].duration) < MIN_SPEECH_MS:
            span = Span(merged.pop().start, span.end)
        merged.append(span)
    return [span for span in merged if span.duration >= MIN_SPEECH_MS]


def reaching(spans: Sequence[Span], span: Span) -> Sequence[Span]:
    """Those of some ordered and disjoint spans that share time with this one."""
    first = bisect_right(spans, span.start, key=lambda each: each.end)
    return spans[first : bisect_left(spans, span.end, key=lambda each: each.start)]


def frames_of(span: Span) -> slice:
    return slice(span.start // FRAME_MS, -(-span.end // FRAME_MS))


def _framed(audio: Audio) -> Iterator[Samples]:
    rest: Samples = np.zeros(0, np.float32)
    for block in audio.blocks():
        samples = np.concatenate([rest, block])
        whole, rest = np.split(samples, [len(samples) - len(samples) % FRAME_SAMPLES])
        if len(whole):
            yield whole.reshape(-1, FRAME_SAMPLES)
    if len(rest):
        yield np.pad(rest, (0, FRAME_SAMPLES - len(rest)))[np.newaxis]
