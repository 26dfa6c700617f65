"""What each head learns from. The settings were chosen on held-out speakers and sources."""

from collections.abc import Callable, Mapping

import numpy as np
from numpy.typing import NDArray

from sa_pipeline.models.heads import KnownSpeech
from training.features import Examples
from training.linear import Task
from training.mixtures import fold_of

# How common each class is taken to be. Teens sound much like young adults, and with equal
# shares a quarter or more of adult Mandarin clips would be called teens.
AGE_SHARES = {
    "child": 0.1,
    "teen": 0.13,
    "young_adult": 0.3,
    "middle_aged": 0.25,
    "elderly": 0.22,
}
EMOTION_SHARES = {"neutral": 0.3} | dict.fromkeys(
    ("angry", "disgusted", "fearful", "happy", "sad"), 0.14
)


def labelled(examples: Examples, head: str) -> Examples:
    """The examples that this head can be taught or scored on."""
    keep = examples.column(head) != ""
    if head != "speech":
        # Laughs and coughs also come with their maker's gender and age.
        keep &= examples.column("speech") == "speech"
    if head == "gender":
        keep &= examples.column("age") != "child"
    return examples.where(keep)


def speech_task(examples: Examples) -> Task:
    labels = examples.column("speech")
    return Task(
        examples.features,
        labels,
        _one_hot(labels)[:, :1],
        _weights(examples, labels, {"speech": 0.9, "other": 0.1}),
        np.full(len(labels), "all"),
        _folds(examples),
        shrinkage=1,
        source_penalty=0,
    )


def gender_task(examples: Examples) -> Task:
    labels = examples.column("gender")
    return Task(
        examples.features,
        labels,
        _one_hot(labels)[:, :1],
        _weights(examples, labels, {"female": 0.5, "male": 0.5}),
        examples.column("source"),
        _folds(examples),
        shrinkage=1.5,
        source_penalty=1,
        is_doubting=True,
    )


def age_task(examples: Examples) -> Task:
    labels, years = examples.column("age"), examples.column("years").astype(float)
    # A voice changes in one way as it grows up and in another as it grows old.
    scales = np.column_stack([years.clip(8, 20) / 5, years.clip(17, 70) / 15])
    weights = _weights(examples, labels, AGE_SHARES)
    # Men and women age differently, and the middle bands have traits of their own.
    gender = np.where(examples.column("gender") == "female", 1, -1)[:, None]
    by_gender = gender * (scales - np.average(scales, axis=0, weights=weights))
    return Task(
        examples.features,
        labels,
        np.column_stack([scales, _one_hot(labels), by_gender, gender]),
        weights,
        examples.column("source"),
        _folds(examples),
        shrinkage=1,
        source_penalty=0,
        # One source has all the children: the others must show that a high voice need not be one.
        source_trust=0.5,
    )


def emotion_task(examples: Examples) -> Task:
    labels = examples.column("emotion")
    return Task(
        examples.features,
        labels,
        _one_hot(labels),
        _weights(examples, labels, EMOTION_SHARES, speaker_power=0.2),
        examples.column("source"),
        _folds(examples),
        shrinkage=2,
        source_penalty=3,
        # Emotion suffers most from a new source, and few of its clips can be held out by source.
        stranger_weight=3,
    )


TASKS: dict[str, Callable[[Examples], Task]] = {
    "speech": speech_task,
    "gender": gender_task,
    "age": age_task,
    "emotion": emotion_task,
}


def known_speech(examples: Examples) -> KnownSpeech:
    features = examples.features[examples.column("speech") == "speech"]
    centre, scale = features.mean(axis=0), features.std(axis=0)
    distances = KnownSpeech(centre, scale, np.inf).distance(features)
    return KnownSpeech(centre, scale, float(np.quantile(distances, 0.999)))


def _one_hot(labels: NDArray[np.str_]) -> NDArray[np.float32]:
    return (labels[:, None] == np.unique(labels)).astype(np.float32)


def _folds(examples: Examples) -> NDArray[np.integer]:
    return np.array([fold_of(row) for row in examples.rows])


def _weights(
    examples: Examples,
    labels: NDArray[np.str_],
    shares: Mapping[str, float],
    speaker_power: float = 0.8,
) -> NDArray[np.floating]:
    """Each class gets its share, and a speaker with many clips counts for less a clip."""
    _, speaker, clips = np.unique(
        examples.column("speaker"), return_inverse=True, return_counts=True
    )
    weights = clips[speaker] ** -speaker_power
    for label, share in shares.items():
        weights[labels == label] *= share / weights[labels == label].sum()
    return weights
