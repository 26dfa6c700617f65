"""Lays speech end to end in Whisper's windows, and deals the windows out to its workers."""

from collections.abc import Iterator, Sequence
from itertools import accumulate, islice
from typing import TypeVar

import numpy as np

from sa_pipeline.audio.clips import MODEL_RATE, Audio, Samples, to_frames
from sa_pipeline.models.whisper import WINDOW_MS
from sa_pipeline.speech.activity import Span

PARTING_SILENCE_MS = 300
"""Between utterances with hardly a pause, since word times are too rough to part them."""
END_SILENCE_MS = 500
"""Whisper leaves out a last phrase that the window's end may have cut."""

Window = TypeVar("Window")


def packed(spans: Sequence[Span]) -> Iterator[range]:
    """The indexes of the spans, a window at a time."""
    first = filled = 0
    for index, span in enumerate(spans):
        if filled and filled + span.duration + END_SILENCE_MS > WINDOW_MS:
            yield range(first, index)
            first, filled = index, 0
        filled += span.duration + _silence_after(spans, index)
    if spans:
        yield range(first, len(spans))


def slots_of(spans: Sequence[Span]) -> list[Span]:
    """Where the spans lie once they are laid end to end."""
    steps = (span.duration + _silence_after(spans, index) for index, span in enumerate(spans))
    starts = accumulate(steps, initial=0)
    return [Span(start, start + span.duration) for start, span in zip(starts, spans, strict=False)]


def _silence_after(spans: Sequence[Span], index: int) -> int:
    is_touching = index + 1 < len(spans) and spans[index + 1].start == spans[index].end
    return PARTING_SILENCE_MS * is_touching


def end_to_end(audio: Audio, spans: Sequence[Span]) -> Samples:
    samples = np.zeros(to_frames(slots_of(spans)[-1].end, MODEL_RATE), np.float32)
    for span, slot in zip(spans, slots_of(spans), strict=True):
        part = audio.read(*span)[: to_frames(span.duration, MODEL_RATE)]
        first = to_frames(slot.start, MODEL_RATE)
        samples[first : first + len(part)] = part
    return samples


def even_batches(
    windows: Iterator[Window], count: int, batch_size: int, workers: int
) -> Iterator[list[Window]]:
    """A batch for each worker at a time, all of a size, so that the workers finish together."""
    rounds = -(-count // (batch_size * workers))
    size, larger = divmod(count, rounds * workers)
    for first in range(0, rounds * workers, workers):
        numbers = range(first, first + workers)
        yield from filter(None, [list(islice(windows, size + (n < larger))) for n in numbers])
