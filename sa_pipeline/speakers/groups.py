"""Groups the speech of one recording by voice, in time and memory that grow linearly."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from sa_pipeline.audio.clips import Samples
from sa_pipeline.models.calibration import Odds
from sa_pipeline.speakers.clusters import Labels, unit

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
    def unlinked(cls, sums: Samples, seconds: Samples) -> "Groups":
        empty = csr_array((len(sums), len(sums)), dtype=np.float32)
        return cls(sums, seconds, empty, empty)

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


@dataclass(frozen=True)
class Judge:
    weights: Odds
    spread: float
    """How much one voice's embeddings vary in this recording."""

    def odds(
        self, likeness: Samples, seconds: tuple[Samples, Samples], apart: Samples, together: Samples
    ) -> Samples:
        """The log-odds that two groups are one voice. The arguments broadcast."""
        terms = evidence(likeness, self.spread, seconds, apart, together)
        return np.asarray(sum(w * term for w, term in zip(self.weights, terms, strict=True)))

    def all_odds(self, groups: Groups) -> Samples:
        means, seconds = unit(groups.sums), groups.seconds
        links = groups.apart.toarray(), groups.together.toarray()
        odds = self.odds(means @ means.T, (seconds[:, np.newaxis], seconds), *links)
        np.fill_diagonal(odds, -np.inf)
        return odds


def evidence(
    likeness: Samples,
    spread: float,
    seconds: tuple[Samples, Samples],
    apart: Samples,
    together: Samples,
) -> tuple[Samples | float, ...]:
    """The term for each weight of `Odds`."""
    one, other = (np.clip(each, MIN_SECONDS, SURE_SECONDS) for each in seconds)
    brevity = np.log(1 / one + 1 / other)
    heard_apart = apart / (1 + apart + together)
    # Like voices are often heard as one, so that counts only when it is the rule.
    heard_together = together / (SURE_LINKS + together + SURE_LINKS * apart)
    distance = np.log(np.maximum(2 - 2 * likeness, 1e-6))
    log_spread = float(np.log(max(spread, 1e-3)))
    return 1.0, distance, log_spread, brevity, brevity**2, heard_apart, heard_together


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
        labels = _merged_in_blocks(groups, judge, edges.tolist(), 1, 0)
        groups = groups.pooled(labels)
    most = max(MAX_GROUPS, count or 0)
    while len(groups) > 2 * most:
        blocks = list(range(2 * most, len(groups), 2 * most))
        merged = _merged_in_blocks(groups, judge, blocks, most, -np.inf)
        groups, labels = groups.pooled(merged), merged[labels]
    merged = _merged(groups, judge, 1, 0)
    voices = groups.pooled(merged)
    is_speaker = voices.seconds >= min(MIN_SPEAKER_SECONDS, voices.seconds.max())
    is_speaker |= judge.all_odds(voices).max(axis=1) < SURELY_APART
    if count and is_speaker.sum() != count:
        # A stray sound must not take the place of a speaker whom the user counted.
        is_long = voices.seconds >= MIN_SPEAKER_SECONDS
        kept = np.flatnonzero(is_long[merged] | (is_long.sum() < count))
        speakers = np.full(len(groups), -1)
        speakers[kept] = _merged(groups[kept], judge, count, -np.inf)
    else:
        speakers = np.where(is_speaker, is_speaker.cumsum() - 1, -1)[merged]
    found[rows] = speakers[labels]
    return found


def membership(labels: Labels) -> csr_array:
    """A row for each label given, with a 1 in its column; -1 has none."""
    rows = np.flatnonzero(labels >= 0)
    ones, shape = np.ones(len(rows), np.float32), (len(labels), labels.max() + 1)
    return csr_array((ones, (rows, labels[rows])), shape)


def merges(groups: Groups, judge: Judge) -> Iterator[tuple[int, int, float]]:
    """Merge the likeliest pair until one is left: the row kept, the row gone, and their odds."""
    sums, seconds, means = groups.sums.copy(), groups.seconds.copy(), unit(groups.sums)
    links: NDArray[np.float32] = np.stack([groups.apart.toarray(), groups.together.toarray()])
    odds, is_gone = judge.all_odds(groups), np.zeros(len(groups), bool)
    for _ in range(len(groups) - 1):
        kept, gone = divmod(int(odds.argmax()), len(groups))
        yield kept, gone, float(odds[kept, gone])
        sums[kept] += sums[gone]
        seconds[kept] += seconds[gone]
        links[:, kept] += links[:, gone]
        links[:, :, kept] += links[:, :, gone]
        means[kept], is_gone[gone] = unit(sums[kept]), True
        row = judge.odds(means @ means[kept], (seconds, seconds[kept]), *links[:, kept])
        row[is_gone] = row[kept] = -np.inf
        odds[kept] = odds[:, kept] = row
        odds[gone] = odds[:, gone] = -np.inf


def _merged(groups: Groups, judge: Judge, count: int, floor: float) -> Labels:
    """Merge until `count` are left or no pair's odds reach `floor`."""
    labels = np.arange(len(groups))
    for _, (kept, gone, odds) in zip(
        range(count, len(groups)), merges(groups, judge), strict=False
    ):
        if odds < floor:
            break
        labels[labels == gone] = kept
    return np.unique(labels, return_inverse=True)[1]


def _merged_in_blocks(
    groups: Groups, judge: Judge, edges: list[int], count: int, floor: float
) -> Labels:
    labels, taken = [], 0
    for start, stop in pairwise([0, *edges, len(groups)]):
        labels.append(taken + _merged(groups[start:stop], judge, count, floor))
        taken = labels[-1].max() + 1
    return np.concatenate(labels)
