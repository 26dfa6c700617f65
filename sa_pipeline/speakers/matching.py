"""Which speakers of different recordings are one person: surely, and possibly."""

from collections.abc import Hashable, Sequence

import numpy as np

from sa_pipeline.models.calibration import Calibration
from sa_pipeline.speakers.clusters import Labels, membership
from sa_pipeline.speakers.embeddings import SpeakerEmbedding
from sa_pipeline.speakers.linkage import Merge, labels_after, merges
from sa_pipeline.speakers.windows import WINDOW_MS

APART = 0.65
"""A voice is this much tighter than its distance to the next, so a crowded corpus merges less."""
MIN_SURE_MS = 4_000
"""Less speech proves no match, unless it is the same recording played again, such as a jingle."""


def match_speakers(
    embeddings: Sequence[SpeakerEmbedding], recordings: Sequence[Hashable], calibration: Calibration
) -> tuple[Labels, Labels]:
    """A voice and a split group for each embedding. Every voice lies inside one group."""
    if not embeddings:
        return np.arange(0), np.arange(0)
    vectors = np.array([each.vector for each in embeddings])
    heard_ms = np.array([each.heard_ms for each in embeddings])
    spreads = [each.spread for each in embeddings if not np.isnan(each.spread)]
    spread = max(calibration.corpus_spread, float(np.median(spreads or [0])))

    voices, is_long = np.arange(len(embeddings)), heard_ms >= MIN_SURE_MS
    shares = calibration.surely_one, calibration.same_take
    for is_chosen, share in zip((is_long, ~is_long), shares, strict=True):
        rows, limit = np.flatnonzero(is_chosen), share * spread
        owners = [recordings[row] for row in rows.tolist()]
        made = merges(vectors[rows], np.zeros(len(rows), np.float32), limit / APART, owners)
        voices[rows] = rows[labels_after(len(rows), _standing_apart(made, limit))]

    # Groups ignore the recording, since diarization can make two speakers of one person.
    voices = np.unique(voices, return_inverse=True)[1]
    doubts = calibration.window_doubt * spread / np.maximum(heard_ms / WINDOW_MS, 1)
    mean = membership(voices).T / np.bincount(voices).astype(np.float32)[:, np.newaxis]
    means, allowances = mean @ vectors, mean @ doubts
    groups = labels_after(len(means), merges(means, allowances, calibration.possibly_one * spread))
    return voices, groups[voices]


def _standing_apart(made: Sequence[Merge], limit: float) -> list[Merge]:
    """The merges inside those clusters that are tight, and far from whatever joined them next."""
    kept = []
    next_distance: dict[int, float] = {}
    is_inside: set[int] = set()
    for merge in reversed(made):
        reach = min(limit, APART * next_distance.get(merge.kept, np.inf))
        if merge.kept in is_inside or merge.distance <= reach:
            is_inside |= {merge.kept, merge.gone}
            kept.append(merge)
        next_distance[merge.kept] = next_distance[merge.gone] = merge.distance
    return kept[::-1]
