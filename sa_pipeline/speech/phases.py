"""Each pass over the audio owns a part of its stage's progress, so the bar never starts again."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import copy_context
from enum import Enum

from sa_pipeline import observe


class Phase(Enum):
    ACTIVITY = (0.0, 0.01)
    SEGMENTATION = (0.01, 0.03)
    VOICES = (0.03, 0.04)
    REPLIES = (0.04, 0.05)
    WORDS = (0.05, 0.98)

    def report(self, done: float, total: float) -> None:
        start, end = self.value
        observe.progress(start + (end - start) * min(1.0, done / max(total, 1)), 1)


@contextmanager
def part_of(index: int, count: int) -> Iterator[None]:
    """Progress reported inside fills one of `count` equal parts of the bar."""
    outside = copy_context()
    inner = observe.Observation(
        observe.recording_id(),
        lambda share: outside.copy().run(observe.progress, index + share, count),
    )
    with observe.observing(inner):
        yield
    for name, amount in inner.counts.items():
        observe.count(name, amount)
    for warning in inner.warnings:
        observe.warn(warning)
