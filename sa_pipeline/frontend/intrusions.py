"""Where a voice other than the main one sounds."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from sa_pipeline.audio.clips import Samples
from sa_pipeline.audio.masks import runs
from sa_pipeline.frontend.activity import Span, frames_of, joined
from sa_pipeline.frontend.local_voices import ALONE, MEMBERS, TOGETHER, WINDOW_MS, LocalVoices
from sa_pipeline.models.vad import FRAME_MS

Stretch = tuple[Span, int]

MAY_SOUND = 0.3
"""An intrusion reaches this chance of another voice."""
MAY_GO_ON = 0.15
MIN_INTRUSION_MS = 96
SOUNDS = 0.5
MIN_SECOND_VOICE_MS = 160
PAUSE_REACH_MS = 1000


def other_voice_chances(voices: LocalVoices, speech: Span, around: Span) -> Samples:
    """For each frame of `around`, the chance of a voice other than the main one of `speech`."""
    frames, own = frames_of(around), frames_of(speech)
    is_own = np.zeros(frames.stop - frames.start, np.float32)
    is_own[own.start - frames.start : own.stop - frames.start] = 1
    sums, weights = np.zeros((2, len(is_own)), np.float32)
    for rows, heard in voices.windows(frames):
        talk = is_own[rows] @ heard @ MEMBERS
        # A window that hears little of the speech cannot tell whose it is.
        weight = is_own[rows].sum()
        sums[rows] += weight * (1 - heard[:, 0] - heard[:, ALONE][:, talk.argmax()])
        weights[rows] += weight
    return sums / np.maximum(weights, 1e-6)


def voices_beside(voices: LocalVoices, speech: Span, around: Span) -> list[Span]:
    """Where in `around` a voice other than the main one of `speech` may sound."""
    chances = other_voice_chances(voices, speech, around)
    found = [
        (first, last)
        for first, last in runs(chances >= MAY_GO_ON)
        if (chances[first:last] >= MAY_SOUND).sum() * FRAME_MS >= MIN_INTRUSION_MS
    ]
    return _spans(found, around)


def find_intrusions(
    voices: LocalVoices, stretches: Sequence[Stretch], duration_ms: int
) -> list[Span]:
    found = []
    for index, (span, speaker) in enumerate(stretches):
        before = stretches[index - 1][0].end if index else 0
        after = stretches[index + 1][0].start if index + 1 < len(stretches) else duration_ms
        start = max((before + span.start) // 2, span.start - PAUSE_REACH_MS)
        end = min((after + span.end) // 2, span.end + PAUSE_REACH_MS)
        found += voices_beside(voices, span, Span(start, end))
    return joined(found, 1)


def find_second_voices(
    voices: LocalVoices, stretches: Sequence[Stretch], stranger: int | None
) -> list[Stretch]:
    """`stranger` is the speaker for a voice that talks only over others, if there may be one."""
    edges = np.array([span for span, _ in stretches]).reshape(-1, 2)
    speakers = np.array([speaker for _, speaker in stretches])
    found = []
    for span, speaker in stretches:
        together = voices.mean(frames_of(span))[:, TOGETHER].sum(axis=1)
        for both in joined(_spans(runs(together >= SOUNDS), span), MIN_SECOND_VOICE_MS):
            if both.duration < MIN_SECOND_VOICE_MS:
                continue
            gaps = np.maximum(edges[:, 0] - both.end, both.start - edges[:, 1])
            others = np.flatnonzero(speakers != speaker)
            near = [stretches[row] for row in others[gaps[others] < WINDOW_MS].tolist()]
            nearest = int(speakers[others[gaps[others].argmin()]]) if len(others) else stranger
            second = _also_heard(voices, both, near, nearest)
            if second is not None:
                found.append((both, second))
    return found


def _also_heard(
    voices: LocalVoices, both: Span, near: Sequence[Stretch], default: int | None
) -> int | None:
    """The speaker of the nearby stretches whose voice the windows hear in `both` too."""
    votes: Counter[int] = Counter()
    for span, speaker in near:
        votes[speaker] += voices.same_voice(both, span)
    return max(votes, key=votes.__getitem__) if votes and max(votes.values()) > 0 else default


def _spans(frame_runs: Sequence[tuple[int, int]], within: Span) -> list[Span]:
    offset = frames_of(within).start * FRAME_MS
    return [
        Span(
            max(within.start, offset + first * FRAME_MS), min(within.end, offset + last * FRAME_MS)
        )
        for first, last in frame_runs
    ]
