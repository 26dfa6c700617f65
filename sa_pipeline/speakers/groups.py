"""Groups the speech of one recording by voice, in time and memory that grow linearly."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from sa_pipeline.audio.clips import Samples
from sa_pipeline.models.calibration import Odds
from sa_pipeline.speakers.clusters import Labels, membership, unit

MIN_SECONDS = 0.8
"""The embedding of less speech is too noisy to found a group."""
SURE_SECONDS = 24.0
"""More speech makes a mean no surer, since a voice drifts over an hour."""
MIN_SPEAKER_SECONDS = 2.4
SURELY_APART = -2.0
"""A briefer voice is a speaker too, if its log-odds of being any other are below this."""
SURE_LINKS = 5
MAX_GROUPS = 256
LONG_SECONDS = 600
NEIGHBOURHOOD_SECONDS = 15
LONG_ODDS = 1.0
"""Added in a long recording, where chance alone leaves some groups of one voice far apart."""


@dataclass(frozen=True)
class Groups:
    """Each row is some speech that is taken to hold one voice."""

    sums: Samples
    """Its mean embedding times its seconds."""
    seconds: Samples
    apart: csr_array
    """For each pair, how often the segmentation model heard two voices in them."""
    together: csr_array

    @classmethod
    def of(cls, means: Samples, seconds: Samples, *links: csr_array) -> "Groups":
        """Links that are left out are empty."""
        empty = csr_array((len(means), len(means)), dtype=np.float32)
        return cls(means * seconds[:, np.newaxis], seconds, *(*links, empty, empty)[:2])

    def __len__(self) -> int:
        return len(self.seconds)

    def __getitem__(self, rows: slice | Labels) -> "Groups":
        links = (each[rows][:, rows] for each in (self.apart, self.together))
        return Groups(self.sums[rows], self.seconds[rows], *links)

    def pooled(self, labels: Labels) -> "Groups":
        """One row for each label, counted from 0."""
        pool = membership(labels).T
        links = (csr_array(pool @ each @ pool.T) for each in (self.apart, self.together))
        return Groups(pool @ self.sums, pool @ self.seconds, *links)

    def centroids(self, labels: Labels) -> Samples:
        return unit(membership(labels).T @ self.sums)


@dataclass(frozen=True)
class Judge:
    weights: Odds
    spread: float
    """How much one voice's embeddings vary in this recording."""

    def odds(
        self, likeness: Samples, seconds: tuple[Samples, Samples], apart: Samples, together: Samples
    ) -> Samples:
        """The log-odds that two groups are one voice. The arguments broadcast."""
        one, other = (np.clip(each, MIN_SECONDS, SURE_SECONDS) for each in seconds)
        weights, brevity = self.weights, np.log(1 / one + 1 / other)
        return np.asarray(
            weights.bias
            + weights.distance * np.log(np.maximum(2 - 2 * likeness, 1e-6))
            + weights.spread * float(np.log(max(self.spread, 1e-3)))
            + weights.brevity * brevity
            + weights.brevity_squared * brevity**2
            + weights.heard_apart * apart / (1 + apart + together)
            # Like voices are often heard as one, so that counts only when it is the rule.
            + weights.heard_together * together / (SURE_LINKS + together + SURE_LINKS * apart)
        )

    def all_odds(self, groups: Groups) -> Samples:
        means, seconds = unit(groups.sums), groups.seconds
        links = groups.apart.toarray(), groups.together.toarray()
        odds = self.odds(means @ means.T, (seconds[:, np.newaxis], seconds), *links)
        np.fill_diagonal(odds, -np.inf)
        return odds


def find_speakers(groups: Groups, judge: Judge, count: int | None = None) -> Labels:
    """Each row's speaker, or -1 if it is too brief to tell. Rows are in time order.

    There are `count` speakers if there are enough rows, else as many as are heard.
    """
    found, rows = np.full(len(groups), -1), np.flatnonzero(groups.seconds >= MIN_SECONDS)
    rows = rows if len(rows) >= (count or 1) else np.arange(len(groups))
    groups, labels = groups[rows], np.arange(len(rows))
    if groups.seconds.sum() > LONG_SECONDS:
        judge = replace(judge, weights=judge.weights._replace(bias=judge.weights.bias + LONG_ODDS))
        # Hours hold enough speech that is alike in its words or its noise to pass for a voice of
        # its own. Merging by time first averages those out.
        edges = 1 + np.flatnonzero(np.diff(groups.seconds.cumsum() // NEIGHBOURHOOD_SECONDS))
        labels = _merged_in_blocks(groups, judge, edges.tolist(), None)
        groups = groups.pooled(labels)
    merged = _merged_all(groups, judge)
    voices = groups.pooled(merged)
    is_speaker = voices.seconds >= min(MIN_SPEAKER_SECONDS, voices.seconds.max())
    is_speaker |= judge.all_odds(voices).max(axis=1) < SURELY_APART
    if count and is_speaker.sum() != count:
        # A stray sound must not take the place of a speaker whom the user counted.
        is_long = voices.seconds >= MIN_SPEAKER_SECONDS
        kept = np.flatnonzero(is_long[merged] | (is_long.sum() < count))
        speakers = np.full(len(groups), -1)
        speakers[kept] = _merged_all(groups[kept], judge, count)
    else:
        speakers = np.where(is_speaker, is_speaker.cumsum() - 1, -1)[merged]
    found[rows] = speakers[labels]
    return found


def _merged_all(groups: Groups, judge: Judge, count: int | None = None) -> Labels:
    """Merge the likeliest pair until `count` are left, or else until no pair is likely one."""
    most = max(MAX_GROUPS, count or 0)
    if len(groups) <= 2 * most:
        return _merged(groups, judge, count)
    labels = _merged_in_blocks(groups, judge, range(2 * most, len(groups), 2 * most), most)
    return _merged_all(groups.pooled(labels), judge, count)[labels]


def _merged(groups: Groups, judge: Judge, count: int | None) -> Labels:
    sums, seconds, means = groups.sums.copy(), groups.seconds.copy(), unit(groups.sums)
    links: NDArray[np.float32] = np.stack([groups.apart.toarray(), groups.together.toarray()])
    odds, labels = judge.all_odds(groups), np.arange(len(groups))
    for _ in range(count or 1, len(groups)):
        kept, gone = divmod(int(odds.argmax()), len(groups))
        if not count and odds[kept, gone] < 0:
            break
        sums[kept] += sums[gone]
        seconds[kept] += seconds[gone]
        links[:, kept] += links[:, gone]
        links[:, :, kept] += links[:, :, gone]
        means[kept], labels[labels == gone] = unit(sums[kept]), kept
        row = judge.odds(means @ means[kept], (seconds, seconds[kept]), *links[:, kept])
        row[labels != np.arange(len(groups))] = row[kept] = -np.inf
        odds[kept] = odds[:, kept] = row
        odds[gone] = odds[:, gone] = -np.inf
    return np.unique(labels, return_inverse=True)[1]


def _merged_in_blocks(
    groups: Groups, judge: Judge, edges: Iterable[int], count: int | None
) -> Labels:
    labels, taken = [], 0
    for start, stop in pairwise([0, *edges, len(groups)]):
        labels.append(taken + _merged(groups[start:stop], judge, count))
        taken = labels[-1].max() + 1
    return np.concatenate(labels)
