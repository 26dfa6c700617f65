"""Cuts speech into pieces in which the segmentation model hears one main voice."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from sa_pipeline.models.vad import FRAME_MS
from sa_pipeline.speakers.clusters import best_path
from sa_pipeline.speakers.local_voices import ALONE, LocalVoices
from sa_pipeline.speech.activity import Activity, Span, frames_of, joined

TURN_PAUSE_MS = 160
"""No piece reaches across a pause this long, since the speaker may change there."""
TAKEOVER_FRAMES = 4
"""Another voice takes over by sounding alone for this long."""
PAUSE_REACH_MS = 200


def one_voice_pieces(activity: Activity, voices: LocalVoices) -> list[Span]:
    return [
        piece
        for run in joined(activity.speech(), TURN_PAUSE_MS)
        for piece in _pieces(run, activity, voices)
    ]


def _pieces(run: Span, activity: Activity, voices: LocalVoices) -> Iterator[Span]:
    frames = frames_of(run)
    alone = voices.mean(frames)[:, ALONE]
    main = best_path(alone, np.full(len(alone), TAKEOVER_FRAMES))
    pauses = [left.end for left in activity.speech(run)[:-1]]
    cuts = set()
    for change in (1 + np.flatnonzero(np.diff(main))).tolist():
        time = (frames.start + change) * FRAME_MS
        near = [pause for pause in pauses if abs(pause - time) <= PAUSE_REACH_MS]
        cuts.add(min(near, key=lambda pause: abs(pause - time), default=time))
    return (Span(*edges) for edges in pairwise([run.start, *sorted(cuts), run.end]))
