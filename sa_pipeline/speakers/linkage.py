"""Average-linkage clustering that never holds all pairs: memory is linear in the rows."""

import heapq
from collections.abc import Hashable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from sa_pipeline.audio.clips import Samples
from sa_pipeline.speakers.clusters import Labels

NEIGHBOURS = 8
PAIRS_AT_ONCE = 4_000_000
ORDER_SLACK = 0.01
"""Merges this close, as a share of the limit, may come in either order. It spares many visits."""


class Merge(NamedTuple):
    """Each cluster is known by one of its rows."""

    kept: int
    gone: int
    distance: float


def merges(
    vectors: Samples, allowances: Samples, limit: float, owners: Sequence[Hashable] | None = None
) -> list[Merge]:
    """The merges up to `limit`, nearest first. Rows with one owner never share a cluster.

    Two rows lie at 1 less their dot product and both their allowances, and two clusters at the
    mean of that.
    """
    clusters = _Clusters(vectors, allowances, owners)
    active = np.arange(len(vectors))
    while queue := list(clusters.near_pairs(active, limit)):
        # A cluster with nothing in reach stays so: a mean is no nearer than its nearest part.
        active = np.unique([pair[1:] for pair in queue])
        before = len(clusters.merges)
        clusters.merge_pairs(queue, limit)
        if len(clusters.merges) == before:
            break
        active = np.unique([clusters.root(row) for row in active.tolist()])
    return clusters.merges


def labels_after(count: int, made: Sequence[Merge]) -> Labels:
    labels = np.arange(count)
    for merge in reversed(made):
        labels[merge.gone] = labels[merge.kept]
    return labels


class _Clusters:
    def __init__(
        self, vectors: Samples, allowances: Samples, owners: Sequence[Hashable] | None
    ) -> None:
        self.means, self.allowances = vectors.astype(np.float32), allowances.astype(np.float32)
        self.sizes = [1] * len(vectors)
        self.parents = list(range(len(vectors)))
        self.owners = [{owner} for owner in owners or self.parents]
        self.merges: list[Merge] = []

    def root(self, row: int) -> int:
        while self.parents[row] != row:
            row = self.parents[row]
        return row

    def near_pairs(self, rows: Labels, limit: float) -> Iterator[tuple[float, int, int]]:
        means, allowances = self.means[rows], self.allowances[rows]
        step, count = max(1, PAIRS_AT_ONCE // max(len(rows), 1)), min(NEIGHBOURS, len(rows) - 1)
        for first in range(0, len(rows), step):
            block = (1 - allowances) - means[first : first + step] @ means.T
            for index, distances in enumerate(block, start=first):
                distances[index] = np.inf
                near = np.flatnonzero(distances <= limit + allowances[index])
                if len(near) > count:
                    near = near[np.argpartition(distances[near], count)[:count]]
                for other in near.tolist():
                    distance = float(distances[other] - allowances[index])
                    yield distance, int(rows[index]), int(rows[other])

    def merge_pairs(self, queue: list[tuple[float, int, int]], limit: float) -> None:
        heapq.heapify(queue)
        waiting: dict[tuple[int, int], float] = {}
        while queue:
            queued_at, *pair = heapq.heappop(queue)
            left, right = sorted(map(self.root, pair))
            if left == right or waiting.get((left, right), -np.inf) > queued_at:
                continue
            likeness = self.means[left] @ self.means[right]
            distance = float(1 - likeness - self.allowances[left] - self.allowances[right])
            if distance > limit or not self.owners[left].isdisjoint(self.owners[right]):
                continue
            if distance > queued_at + ORDER_SLACK * limit:
                waiting[left, right] = distance
                heapq.heappush(queue, (distance, left, right))
            else:
                self._merge(left, right, distance)

    def _merge(self, kept: int, gone: int, distance: float) -> None:
        if self.sizes[gone] > self.sizes[kept]:
            kept, gone = gone, kept
        self.sizes[kept] += self.sizes[gone]
        share = self.sizes[gone] / self.sizes[kept]
        self.means[kept] += share * (self.means[gone] - self.means[kept])
        self.allowances[kept] += share * (self.allowances[gone] - self.allowances[kept])
        self.owners[kept] |= self.owners[gone]
        self.owners[gone] = set()
        self.parents[gone] = kept
        self.merges.append(Merge(kept, gone, distance))
