"""Fits one linear head so that it learns the voice and not the data set, then calibrates it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import linalg, optimize, special
from sklearn.linear_model import LogisticRegression

from sa_pipeline.models.windows import Features, Head
from training.features import Mask

# With more of a class than this in one source, too little is left to learn that class from.
_MOST_OF_A_CLASS = 0.8


@dataclass(frozen=True)
class Task:
    """Each array has a line an example."""

    features: Features
    labels: NDArray[np.str_]
    targets: NDArray[np.floating]
    """What the first step regresses on: the labels one-hot, or scales for ordered classes."""
    weights: NDArray[np.floating]
    sources: NDArray[np.str_]
    folds: NDArray[np.integer]
    shrinkage: float
    source_penalty: float
    """The price of a direction in which sources differ by more than their labels explain."""
    source_trust: float = 0.0
    """How much a difference between sources counts as evidence, against one within a source."""
    stranger_weight: float = 1.0
    """How much a clip counts in calibration with its source held out, against with its speaker."""
    is_doubting: bool = False
    """Whether to allow for confident mistakes, as wrong labels and strange sources cause."""
    corpora: Sequence[Mask] | None = None
    """What to hold out in turn. By default, each source that can be spared."""


@dataclass(frozen=True)
class Fit:
    head: Head
    unseen_speakers: Features
    """Each example's probabilities from a projection fitted without its speaker."""
    unseen_source: Features
    """The same without its source; NaN where that source cannot be spared."""
    held_out_logits: Features
    """Without its source where that can be spared, and else without its speaker."""


def fit(task: Task) -> Fit:
    """Project to a few scores; map held-out scores to classes; soften for unseen sources."""
    by_speaker = _held_out(task, [task.folds == fold for fold in np.unique(task.folds)])
    sources = [task.sources == source for source in np.unique(task.sources)]
    by_source = _held_out(task, task.corpora or [at for at in sources if _can_spare(task, at)])

    spread = by_speaker.std()
    classifier = LogisticRegression(C=10, max_iter=1000)
    classifier.fit(by_speaker / spread, task.labels, task.weights / task.weights.mean())
    slope, intercept = classifier.coef_.T / spread, classifier.intercept_
    if len(classifier.classes_) == 2:
        slope, intercept = slope * [-0.5, 0.5], intercept * [-0.5, 0.5]
    sharpness, doubt = _calibration(task, *(x @ slope + intercept for x in (by_speaker, by_source)))
    slope, intercept = slope * sharpness, intercept * sharpness

    weight, bias = _projection(task, np.ones(len(task.labels), bool))
    head = Head(
        tuple(classifier.classes_.tolist()),
        (weight @ slope).astype(np.float32),
        (bias @ slope + intercept).astype(np.float32),
        doubt,
    )
    on_scores = Head(head.classes, slope, intercept, doubt)
    speakers_out, source_out = map(on_scores.probabilities, (by_speaker, by_source))
    strictest = np.where(np.isnan(by_source), by_speaker, by_source)
    return Fit(head, speakers_out, source_out, on_scores.logits(strictest))


def _can_spare(task: Task, source: Mask) -> bool:
    labels = np.unique(task.labels)
    return all(source[task.labels == label].mean() <= _MOST_OF_A_CLASS for label in labels)


def _held_out(task: Task, parts: Sequence[Mask]) -> Features:
    scores = np.full(task.targets.shape, np.nan, np.float32)
    for part in parts:
        weight, bias = _projection(task, ~part)
        scores[part] = task.features[part] @ weight + bias
    return scores


def _projection(task: Task, keep: Mask) -> tuple[Features, Features]:
    """Ridge regression on differences within each source and, as far as trusted, between them."""
    keep = keep & (task.weights > 0)
    features, targets = task.features[keep], task.targets[keep].astype(np.float32)
    weights = (task.weights[keep] / task.weights[keep].sum()).astype(np.float32)
    _, source = np.unique(task.sources[keep], return_inverse=True)
    averaging = np.eye(source.max() + 1, dtype=np.float32)[source].T * weights
    shares = averaging.sum(axis=1)
    feature_means, target_means = (averaging @ x / shares[:, None] for x in (features, targets))

    root = np.sqrt(weights)[:, None]
    inputs = (features - feature_means[source]) * root
    outputs = (targets - target_means[source]) * root
    scale = np.linalg.norm(inputs, axis=0)
    inputs /= scale
    covariance = inputs.T @ outputs
    effects = np.linalg.pinv(outputs.T @ outputs, rcond=1e-4) @ covariance.T
    offsets = feature_means / scale - target_means @ effects
    offsets -= shares @ offsets

    gram = inputs.T @ inputs + task.source_penalty * (offsets.T * shares) @ offsets
    inputs_between = (feature_means - shares @ feature_means) / scale
    trusted = task.source_trust * inputs_between.T * shares
    gram += trusted @ inputs_between
    covariance += trusted @ (target_means - shares @ target_means)
    gram[np.diag_indices_from(gram)] += task.shrinkage
    weight = linalg.cho_solve(linalg.cho_factor(gram), covariance) / scale[:, None]
    return weight, shares @ (target_means - feature_means @ weight)


def _calibration(task: Task, by_speaker: Features, by_source: Features) -> tuple[float, Features]:
    """The factor on the logits, and the doubt, that suit all the held-out trials together.

    Unseen speakers alone would flatter the head. Unseen sources alone would wrong it, since with
    so few sources each one left out takes much of the variety with it.
    """
    logits = np.concatenate([by_speaker, by_source])
    heard = ~np.isnan(logits[:, 0])
    truth = np.tile(np.unique(task.labels, return_inverse=True)[1], 2)[heard]
    weights = np.concatenate([task.weights, task.stranger_weight * task.weights])[heard]
    # Leaving sources out must not change how common each class is.
    weights /= (np.bincount(truth, weights) / _class_weights(task))[truth]
    shares = _class_weights(task) / task.weights.sum()

    def loss(settings: NDArray[np.floating]) -> float:
        factor, doubt = settings
        heard_as = special.softmax(factor * logits[heard], axis=1)[np.arange(len(truth)), truth]
        return -weights @ np.log((1 - doubt) * heard_as + doubt * shares[truth] + 1e-12)

    bounds = [(0.1, 2), (0, 0.5)] if task.is_doubting else [(0.1, 1), (0, 0)]
    start = np.mean(bounds, axis=1)
    factor, doubt = optimize.minimize(loss, start, method="Nelder-Mead", bounds=bounds).x
    return float(factor), (doubt * shares).astype(np.float32)


def _class_weights(task: Task) -> NDArray[np.floating]:
    return np.array([task.weights[task.labels == label].sum() for label in np.unique(task.labels)])
