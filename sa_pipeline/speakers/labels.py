"""Gives each window of a recording's speech its speaker."""

from dataclasses import dataclass

import numpy as np

from sa_pipeline.audio.clips import Samples
from sa_pipeline.audio.masks import Mask
from sa_pipeline.models.calibration import Calibration
from sa_pipeline.speakers.clusters import Labels, best_path, unit
from sa_pipeline.speakers.groups import Groups, Judge, find_speakers, membership
from sa_pipeline.speakers.local_voices import LocalVoices
from sa_pipeline.speakers.prints import WINDOW_MS, VoicePrints
from sa_pipeline.speech.activity import Span, frames_of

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
    labels: Labels
    centroids: Samples
    spread: float


def chunks_of(prints: VoicePrints) -> Labels:
    """Each window's chunk: a few neighbours in one span, which are taken to hold one voice."""
    sizes = [
        len(chunk)
        for rows in prints.rows_by_span()
        for chunk in np.array_split(rows, -(-len(rows) // CHUNK_WINDOWS))
    ]
    return np.repeat(np.arange(len(sizes)), sizes)


def spans_of(prints: VoicePrints, chunks: Labels) -> list[Span]:
    firsts = np.flatnonzero(np.diff(chunks, prepend=-1))
    ends = np.maximum.reduceat(prints.ends, firsts)
    return list(map(Span, prints.starts[firsts].tolist(), ends.tolist()))


def groups_of(prints: VoicePrints, chunks: Labels, voices: LocalVoices) -> Groups:
    spans = spans_of(prints, chunks)
    # Two voices at once say little about either.
    alone = np.array([1 - voices.overlap(frames_of(span)).mean() for span in spans])
    seconds = (np.diff(spans)[:, 0] / 1000 * np.maximum(alone, MIN_ALONE_SHARE)).astype(np.float32)
    means = unit(membership(chunks).T @ prints.vectors)
    return Groups(means * seconds[:, np.newaxis], seconds, *voices.links(spans))


def label_windows(
    prints: VoicePrints, voices: LocalVoices, calibration: Calibration, count: int | None
) -> Labelling:
    chunks = chunks_of(prints)
    groups, spread = groups_of(prints, chunks, voices), prints.spread(calibration)
    judge = Judge(calibration.odds, spread)
    speakers = find_speakers(groups, judge, count)
    labels = speakers[chunks]
    pauses = np.concatenate([[0], prints.starts[1:] - prints.ends[:-1]])
    fading = np.exp(-np.maximum(pauses, 0) / SWITCH_FADE_MS)
    costs = np.where(pauses >= 0, SWITCH_AT_PAUSE * fading, SWITCH_IN_SPEECH)
    links = TOGETHER_GAIN * groups.together - APART_COST * groups.apart
    sizes = np.bincount(chunks)[:, np.newaxis]
    weighted = prints.vectors * (groups.seconds[:, np.newaxis] / sizes).astype(np.float32)[chunks]
    scale = (prints.seconds * 1000 / WINDOW_MS / max(spread, 1e-6))[:, np.newaxis]
    for _ in range(ROUNDS):
        members = membership(labels)
        centroids = unit(members.T @ weighted)
        shares = (membership(chunks).T @ members).toarray() / sizes
        scores = prints.vectors @ centroids.T * scale + (links @ shares / sizes)[chunks]
        found = best_path(scores, costs)
        if count and len(set(found)) < len(centroids):
            # Smoothing took away a speaker whom the user counted.
            return Labelling(np.where(labels >= 0, labels, found), centroids, spread)
        labels = np.unique(found, return_inverse=True)[1]
    if not count:
        labels = _with_brief_speakers(labels, chunks, groups, speakers < 0, judge)
    return Labelling(labels, unit(membership(labels).T @ weighted), spread)


def is_heard_apart(apart: Samples, together: Samples) -> Mask:
    return (apart >= MIN_APART) & (apart >= APART_ODDS * together)


def _with_brief_speakers(
    labels: Labels, chunks: Labels, groups: Groups, is_brief: Mask, judge: Judge
) -> Labels:
    """Speech too brief to found a speaker does, if it is heard as none of the speakers."""
    members = (membership(chunks).T @ membership(labels)).toarray() / np.bincount(chunks)[
        :, np.newaxis
    ]
    members[is_brief] = 0
    is_other = is_heard_apart(groups.apart @ members, groups.together @ members)
    rows = np.flatnonzero(is_brief & is_other.all(axis=1))
    if not len(rows):
        return labels
    strangers, found = groups[rows], np.full(len(groups), -1)
    centroids = unit(membership(find_speakers(strangers, judge)).T @ strangers.sums)
    found[rows] = labels.max() + 1 + (strangers.sums @ centroids.T).argmax(axis=1)
    return np.unique(np.where(found[chunks] < 0, labels, found[chunks]), return_inverse=True)[1]
