"""Small tools for embeddings and their labels."""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from sa_pipeline.audio.clips import Samples
from sa_pipeline.speech.activity import Span

Labels = NDArray[np.intp]
Stretch = tuple[Span, int]
"""Some speech and its speaker."""


def best_path(scores: NDArray[np.floating], switch_costs: NDArray[np.floating]) -> Labels:
    """The labels with the highest total score, less `switch_costs[i]` for a change before `i`."""
    origins = np.zeros(scores.shape, np.int16)
    labels = np.arange(scores.shape[1])
    totals = np.zeros(scores.shape[1])
    for step, (row, cost) in enumerate(zip(scores, switch_costs, strict=True)):
        leader = totals.argmax()
        origins[step] = np.where(totals >= totals[leader] - cost, labels, leader)
        totals = np.maximum(totals, totals[leader] - cost) + row
    path = np.zeros(len(scores), np.intp)
    label = int(totals.argmax())
    for step in reversed(range(len(scores))):
        path[step] = label
        label = origins[step, label]
    return path


def membership(labels: Labels) -> csr_array:
    """A row for each label given, with a 1 in its column; -1 has none."""
    rows = np.flatnonzero(labels >= 0)
    ones, shape = np.ones(len(rows), np.float32), (len(labels), labels.max() + 1)
    return csr_array((ones, (rows, labels[rows])), shape)


def unit(vectors: Samples) -> Samples:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-9)
