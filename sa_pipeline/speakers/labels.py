"""Gives each moment of a recording's speech its main speaker."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from sa_pipeline.audio.clips import Samples
from sa_pipeline.audio.masks import Mask
from sa_pipeline.models.calibration import calibration_of
from sa_pipeline.models.vad import FRAME_MS
from sa_pipeline.speakers.clusters import Labels, Stretch, best_path, membership, unit
from sa_pipeline.speakers.groups import Groups, Judge, find_speakers
from sa_pipeline.speakers.local_voices import ALONE, LocalVoices
from sa_pipeline.speakers.windows import WINDOW_MS, Windows, embed_windows
from sa_pipeline.speech.activity import Activity, Span, frames_of, joined
from sa_pipeline.speech.protocols import TimelineInput

TURN_PAUSE_MS = 160
"""No window reaches across a pause this long, since the speaker may change there."""
TAKEOVER_FRAMES = 4
"""Another voice takes over by sounding alone for this long."""
HEARD_REACH_MS = 200
EMBEDDED_REACH_MS = 600
"""How far a change moves to reach a pause: one that segmentation hears, and one between windows."""
CHUNK_WINDOWS = 4
MIN_ALONE_SHARE = 0.1
SWITCH_IN_SPEECH = 0.3
SWITCH_AT_PAUSE = 0.08
"""The evidence that a change of speaker needs, in spreads. At a pause it fades with the length."""
SWITCH_FADE_MS = 400
APART_COST = 0.2
TOGETHER_GAIN = 0.05
"""What it weighs that the segmentation model hears a speaker as another voice, or as this one."""
ROUNDS = 2
MIN_APART = 0.3
APART_ODDS = 3
"""Speech is another voice if it is heard so this often, and this many times oftener than not."""


@dataclass(frozen=True)
class Labelling:
    stretches: list[Stretch]
    centroids: Samples
    spread: float


def main_speakers(source: TimelineInput, voices: LocalVoices) -> Labelling:
    activity, embedder = source.activity, source.embedder()
    pieces = list(_one_voice_pieces(activity, voices))
    windows = embed_windows(source.enhanced, pieces, embedder)
    judge = Judge(calibration_of(embedder).odds, windows.spread)
    labels, centroids = _label_windows(windows, voices, judge, source.hints.speakers)
    stretches = []
    for piece, rows in zip(pieces, windows.rows_by_span(), strict=True):
        changes = [row for row in rows[1:] if labels[row] != labels[row - 1]]
        times = (int(windows.starts[row] + windows.ends[row - 1]) // 2 for row in changes)
        parts, speech = _cut(piece, times, activity, EMBEDDED_REACH_MS), activity.speech(piece)
        stretches += [
            (Span(max(span.start, part.start), min(span.end, part.end)), int(labels[row]))
            for part, row in zip(parts, [rows[0], *changes], strict=True)
            for span in speech
            if span.shared_with(part)
        ]
    return Labelling(stretches, centroids, windows.spread)


def _one_voice_pieces(activity: Activity, voices: LocalVoices) -> Iterator[Span]:
    for run in joined(activity.speech(), TURN_PAUSE_MS):
        frames = frames_of(run)
        alone = voices.mean(frames)[:, ALONE]
        main = best_path(alone, np.full(len(alone), TAKEOVER_FRAMES))
        times = (frames.start + 1 + np.flatnonzero(np.diff(main))) * FRAME_MS
        pieces = _cut(run, times.tolist(), activity, HEARD_REACH_MS)
        yield from (piece for piece in pieces if piece.duration)


def _cut(run: Span, times: Iterable[int], activity: Activity, reach_ms: int) -> list[Span]:
    """Cut at each of the ordered times, or in a short pause if one is near. A part may be empty."""
    pauses, cuts = [left.end for left in activity.speech(run)[:-1]], [run.start]
    for time in times:
        near = [pause for pause in pauses if abs(pause - time) <= reach_ms]
        cuts.append(min(near, key=lambda pause: abs(pause - time), default=time))
    return [Span(*edges) for edges in pairwise([*cuts, run.end])]


def _chunks(windows: Windows, voices: LocalVoices) -> tuple[Labels, Groups]:
    """Each window's chunk, and the chunks: a few neighbours that are taken to hold one voice."""
    rows = [
        chunk
        for own in windows.rows_by_span()
        for chunk in np.array_split(own, -(-len(own) // CHUNK_WINDOWS))
    ]
    chunks = np.repeat(np.arange(len(rows)), list(map(len, rows)))
    spans = [Span(int(windows.starts[own[0]]), int(windows.ends[own[-1]])) for own in rows]
    # Two voices at once say little about either.
    alone = np.array([1 - voices.overlap(frames_of(span)).mean() for span in spans])
    seconds = (np.diff(spans)[:, 0] / 1000 * np.maximum(alone, MIN_ALONE_SHARE)).astype(np.float32)
    return chunks, Groups.of(windows.means(chunks), seconds, *voices.links(spans))


def _label_windows(
    windows: Windows, voices: LocalVoices, judge: Judge, count: int | None
) -> tuple[Labels, Samples]:
    """Each window's speaker, and each speaker's embedding."""
    chunks, groups = _chunks(windows, voices)
    speakers = find_speakers(groups, judge, count)
    labels = speakers[chunks]
    pauses = np.concatenate([[0], windows.starts[1:] - windows.ends[:-1]])
    fading = np.exp(-np.maximum(pauses, 0) / SWITCH_FADE_MS)
    costs = np.where(pauses >= 0, SWITCH_AT_PAUSE * fading, SWITCH_IN_SPEECH)
    links = TOGETHER_GAIN * groups.together - APART_COST * groups.apart
    sizes = np.bincount(chunks)[:, np.newaxis]
    weighted = windows.vectors * (groups.seconds[:, np.newaxis] / sizes).astype(np.float32)[chunks]
    scale = (windows.seconds * 1000 / WINDOW_MS / max(windows.spread, 1e-6))[:, np.newaxis]
    for _ in range(ROUNDS):
        members = membership(labels)
        centroids = unit(members.T @ weighted)
        shares = (membership(chunks).T @ members).toarray() / sizes
        scores = windows.vectors @ centroids.T * scale + (links @ shares / sizes)[chunks]
        found = best_path(scores, costs)
        if count and len(set(found)) < len(centroids):
            # Smoothing took away a speaker whom the user counted.
            return np.where(labels >= 0, labels, found), centroids
        labels = np.unique(found, return_inverse=True)[1]
    if not count:
        labels = _with_brief_speakers(labels, chunks, groups, speakers < 0, judge)
    return labels, unit(membership(labels).T @ weighted)


def is_heard_apart(apart: Samples, together: Samples) -> Mask:
    return (apart >= MIN_APART) & (apart >= APART_ODDS * together)


def _with_brief_speakers(
    labels: Labels, chunks: Labels, groups: Groups, is_brief: Mask, judge: Judge
) -> Labels:
    """Speech too brief to found a speaker does, if it is heard as none of the speakers."""
    members = (membership(chunks).T @ membership(labels)).toarray()
    members /= members.sum(axis=1, keepdims=True)
    members[is_brief] = 0
    is_other = is_heard_apart(groups.apart @ members, groups.together @ members)
    rows = np.flatnonzero(is_brief & is_other.all(axis=1))
    if not len(rows):
        return labels
    strangers, found = groups[rows], np.full(len(groups), -1)
    centroids = strangers.centroids(find_speakers(strangers, judge))
    found[rows] = labels.max() + 1 + (strangers.sums @ centroids.T).argmax(axis=1)
    return np.unique(np.where(found[chunks] < 0, labels, found[chunks]), return_inverse=True)[1]
