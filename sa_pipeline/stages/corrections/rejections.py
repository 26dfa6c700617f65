"""Finds the segments that hold rejected audio, however a timeline cuts it."""

from collections.abc import Sequence
from dataclasses import replace

from sa_pipeline.schema.corrections import Place
from sa_pipeline.schema.speech import Segment
from sa_pipeline.speech.activity import PAD_MS
from sa_pipeline.stages.corrections.spans import (
    MAX_EDGE_SHIFT_MS,
    MIN_SHARED,
    Timeline,
    span_of,
    words_inside,
)

BLUR_MS = 100
"""With no word times, less than this at a segment's edge is taken for its padding."""


def neighbours_of(timeline: Timeline, segment: Segment) -> tuple[Place, ...]:
    overlapping = timeline.overlapping(span_of(segment))
    return tuple(span_of(other) for other, _ in overlapping if other is not segment)


def rejected_with(
    timeline: Timeline, span: Place, own: Sequence[Segment], neighbours: Sequence[Place] | None
) -> list[Segment]:
    """`own` holds the very segment that was rejected, if the timeline still has it."""
    if own and neighbours is None:
        return list(own)
    shares = list(timeline.overlapping(span))
    was = {s.segment_id: _formerly(s, [span, *(neighbours or ())]) for s, _ in shares}
    # With the rejected segment gone, nothing else would tell that its neighbours hold its audio.
    is_still_apart = span in was.values()

    def holds_it(segment: Segment, shared_ms: int) -> bool:
        if own and span_of(segment) in (neighbours or ()):
            return False
        former = was[segment.segment_id]
        if is_still_apart and former and former != span:
            return holds_beyond(segment, span, former)
        is_most = shared_ms >= MIN_SHARED * min(segment.duration_ms, span.duration_ms)
        return is_most or _holds(segment, span)

    return [segment for segment, ms in shares if segment in own or holds_it(segment, ms)]


def holds_beyond(segment: Segment, rejected: Place, allowed: Place) -> bool:
    """Whether the segment holds rejected audio other than that which a person let stand."""
    if allowed.channel not in (None, rejected.channel, segment.channel):
        return True
    before = replace(rejected, end_time=min(rejected.end_time, allowed.start_time))
    after = replace(rejected, start_time=max(rejected.start_time, allowed.end_time))
    return _holds(segment, before) or _holds(segment, after)


def _holds(segment: Segment, span: Place) -> bool:
    """Whether more than its padding lies in the span."""
    shared_ms = min(segment.end_time, span.end_time) - max(segment.start_time, span.start_time)
    if not segment.words:
        return shared_ms >= BLUR_MS
    return shared_ms > PAD_MS or (shared_ms > 0 and any(words_inside(segment, span)))


def _formerly(segment: Segment, spans: Sequence[Place]) -> Place | None:
    """The old segment that this one still is. Of two that fit alike, the first."""

    def shift(span: Place) -> int:
        return max(abs(segment.start_time - span.start_time), abs(segment.end_time - span.end_time))

    near = (s for s in spans if s.channel == segment.channel and shift(s) <= MAX_EDGE_SHIFT_MS)
    return min(near, key=shift, default=None)
