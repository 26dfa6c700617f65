"""Tells singing from speech by its pitch: a voice that holds one note after another."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.ndimage import median_filter

from sa_pipeline.audio.masks import runs
from sa_pipeline.schema.speech import Segment
from sa_pipeline.stages.priors.frames import FRAME_MS, Floats

WINDOW_FRAMES = 5000 // FRAME_MS
"""A segment scores as its most song-like five seconds, so that talk cannot hide a sung line."""
MIN_VOICED_FRAMES = 500 // FRAME_MS
NO_TUNE_SCORE = 0.5
"""The most that a voice without a tune can score: a long 嗯 or "uh" is a held note too."""
TUNE_SEMITONES = 1.5
TUNE_SHARE = 0.4
SONG_LIKE_SCORE = 0.35
SONG_GAP_MS = 5000
_VIBRATO_FRAMES = 9
_DOUBT_FRAMES = 40
"""Added to the voiced time, because a few syllables can be level by chance."""
_GLIDE_SEMITONES = 0.03


class _Note(NamedTuple):
    frames: int
    semitones: float


def singing_score(pitch_hz: Floats) -> float | None:
    """From 0 to 1, for a pitch track that is 0 where unvoiced. None with too little voice."""
    spare = max(0, len(pitch_hz) - WINDOW_FRAMES)
    starts = np.linspace(0, spare, 1 + -(-2 * spare // WINDOW_FRAMES)).astype(int)
    windows = (pitch_hz[start : start + WINDOW_FRAMES] for start in starts)
    return max((_score(w) for w in windows if (w > 0).sum() >= MIN_VOICED_FRAMES), default=None)


def in_context(segments: Sequence[Segment], scores: Sequence[float | None]) -> list[float | None]:
    """Song-like segments in a row share their best score: a song's plainer lines are sung too."""
    own = {at: score for at, score in enumerate(scores) if score is not None}
    songs: list[list[int]] = [[]]
    for at, score in own.items():
        song = songs[-1]
        is_far = song and segments[at].start_time - segments[song[-1]].end_time > SONG_GAP_MS
        if is_far or score < SONG_LIKE_SCORE:
            songs.append([])
        if score >= SONG_LIKE_SCORE:
            songs[-1].append(at)
    for song in filter(None, songs):
        own |= dict.fromkeys(song, max(own[at] for at in song))
    return [own.get(at) for at in range(len(scores))]


def _score(pitch_hz: Floats) -> float:
    """The mean of five cues, each from 0 for plain speech to 1 for plain song."""
    lines = [
        median_filter(12 * np.log2(pitch_hz[first:last]), _VIBRATO_FRAMES, mode="reflect")
        for first, last in runs(pitch_hz > 0)
    ]
    lengths = np.array([len(line) for line in lines])
    steady = [note for line in lines for note in _notes(line, 0.3, 128 // FRAME_MS)]
    long = [note for line in lines for note in _notes(line, 0.6, 288 // FRAME_MS)]
    slopes = np.concatenate([np.diff(line) for line in lines])
    falls = -np.sign(slopes[np.abs(slopes) > _GLIDE_SEMITONES]).sum()
    unbroken_ms = np.average(lengths, weights=lengths) * FRAME_MS
    cues = (
        _between(_held_share(steady, lengths.sum()), 0.2, 0.7),
        _between(_held_share(long, lengths.sum()), 0, 0.6),
        _between(np.log(unbroken_ms), np.log(300), np.log(1500)),
        _between(np.log(np.median(pitch_hz[pitch_hz > 0])), np.log(120), np.log(350)),
        # Speech drifts down within its syllables.
        _between(falls / lengths.sum(), 0.3, -0.2),
    )
    return min(float(np.mean(cues)), 1 if _has_tune(steady, lengths.sum()) else NO_TUNE_SCORE)


def _has_tune(notes: Sequence[_Note], voiced_frames: int) -> bool:
    """Whether the pitch changes, and notes remain without the two longest, which may be fillers."""
    lengths = sorted(note.frames for note in notes)
    if sum(lengths[:-2]) <= TUNE_SHARE * (voiced_frames - sum(lengths[-2:])):
        return False
    return bool(np.ptp([note.semitones for note in notes]) >= TUNE_SEMITONES)


def _notes(line: Floats, semitones: float, min_frames: int) -> list[_Note]:
    """The stretches of an unbroken voice that stay within so many semitones."""
    notes, at = [], 0
    while at + min_frames <= len(line):
        spread = np.maximum.accumulate(line[at:]) - np.minimum.accumulate(line[at:])
        frames = int(np.searchsorted(spread, semitones, side="right"))
        if frames >= min_frames:
            notes.append(_Note(frames, float(line[at : at + frames].mean())))
        at += frames if frames >= min_frames else 1
    return notes


def _held_share(notes: Sequence[_Note], voiced_frames: int) -> float:
    return sum(note.frames for note in notes) / (voiced_frames + _DOUBT_FRAMES)


def _between(value: float, spoken: float, sung: float) -> float:
    return float(np.clip((value - spoken) / (sung - spoken), 0, 1))
