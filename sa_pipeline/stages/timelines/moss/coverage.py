"""Holds MOSS's lines against the VAD: which can be believed, and what speech they leave out."""

import zlib
from collections.abc import Sequence
from itertools import groupby, pairwise

from sa_pipeline.languages.text import bare
from sa_pipeline.speech.activity import Activity, Span, joined
from sa_pipeline.stages.timelines.moss.transcript import Line

MIN_LOST_MS = 400
"""Less speech than this, outside every line, is a breath or the edge of a word."""
EDGE_SLACK_MS = 300
OVERRUN_MS = 1000
"""How far past the upload's end a line may claim to reach."""
LOOP_COMPRESSION = 2.6
LOOP_CYCLES = 4
MAX_LOOP_PERIOD = 3
MAX_CHARACTERS_PER_SECOND = 40
MIN_CHARACTERS_PER_SECOND = 0.7
SPARSE_FROM_MS = 6000


def windows(span: Span, activity: Activity, max_ms: int) -> list[Span]:
    """Parts that tile the span, each cut in the longest pause of its last third."""
    parts = []
    while span.duration > max_ms:
        latest = min(span.start + max_ms, span.end - max_ms // 4)
        reach = Span(min(span.start + max_ms * 2 // 3, latest - max_ms // 4), latest)
        edges = [reach.start, *(edge for each in activity.speech(reach) for edge in each), latest]
        pause = max(map(Span, edges[::2], edges[1::2]), key=lambda pause: pause.duration)
        cut = (pause.start + pause.end) // 2 if pause.duration else activity.quietest(reach)
        parts.append(Span(span.start, cut))
        span = Span(cut, span.end)
    return [*parts, span]


def credible(lines: Sequence[Line], upload: Span, activity: Activity) -> list[Line]:
    """The lines that the audio bears out, timed from the recording's start."""
    kept = []
    for line in dict.fromkeys(lines):
        span = Span(upload.start + line.start, min(upload.start + line.end, upload.end))
        if span.duration <= 0 or line.end > upload.duration + OVERRUN_MS:
            continue
        speech_ms, characters = activity.speech_ms(span), len(bare(line.text))
        is_dense = characters > MAX_CHARACTERS_PER_SECOND * (span.duration / 1000 + 0.5)
        # A few words stretched over much speech would hide what was skipped.
        is_sparse = (
            speech_ms >= SPARSE_FROM_MS
            and characters < MIN_CHARACTERS_PER_SECOND * speech_ms / 1000
        )
        if speech_ms and characters and not (is_dense or is_sparse or _repeats_itself(line.text)):
            kept.append(Line(*span, line.speaker, line.text))
    return kept


def without_loops(lines: Sequence[Line]) -> list[Line]:
    """Drop every run in which a line, or a few, come round again and again."""
    texts, looped = [bare(line.text) for line in lines], set[int]()
    for period in range(1, MAX_LOOP_PERIOD + 1):
        echoes = [
            (index, texts[index] == texts[index - period]) for index in range(period, len(texts))
        ]
        for is_echo, group in groupby(echoes, key=lambda echo: echo[1]):
            run = [index for index, _ in group]
            if is_echo and len(run) >= period * (LOOP_CYCLES - 1):
                looped.update(range(run[0] - period, run[-1] + 1))
    return [line for index, line in enumerate(lines) if index not in looped]


def holes(upload: Span, lines: Sequence[Line], activity: Activity) -> list[Span]:
    """The stretches between lines that hold speech, with a little of the silence around it."""
    covered = joined(sorted(Span(line.start, line.end) for line in lines), 1)
    bounds = [Span(upload.start, upload.start), *covered, Span(upload.end, upload.end)]
    found = []
    for left, right in pairwise(bounds):
        inner = Span(
            left.end + EDGE_SLACK_MS * bool(left.duration),
            right.start - EDGE_SLACK_MS * bool(right.duration),
        )
        if inner.duration > 0 and activity.speech_ms(inner) >= MIN_LOST_MS:
            gap = Span(left.end, right.start)
            found.append(around_speech(gap, activity))
    return found


def around_speech(span: Span, activity: Activity) -> Span:
    speech = activity.speech(span) or [span]
    return Span(
        max(span.start, speech[0].start - EDGE_SLACK_MS),
        min(span.end, speech[-1].end + EDGE_SLACK_MS),
    )


def _repeats_itself(text: str) -> bool:
    data = text.encode()
    return len(data) > LOOP_COMPRESSION * len(zlib.compress(data))
