"""What each head learns from. The settings were chosen on held-out speakers and sources."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from sa_pipeline.models.heads import KnownSpeech
from training.corpus import GROWN_FROM_YEARS, PLAIN_SPEECH
from training.linear import Task
from training.mixtures import fold_of
from training.voice_features import MADE_UP, PLAIN, Examples

BELIEVABLE_OCTAVES = {"male": (-9, 0.25), "female": (-0.4, 9), "child": (0, 9)}
"""From 170 Hz: men under 200 Hz, and women over 130 Hz."""

# How common each class is taken to be.
AGE_SHARES = {"teen": 0.15, "young_adult": 0.45, "middle_aged": 0.25, "elderly": 0.15}
EMOTION_SHARES = {"neutral": 0.3} | dict.fromkeys(
    ("angry", "disgusted", "fearful", "happy", "sad"), 0.14
)


def believable(examples: Examples) -> Examples:
    """Without those who read aloud at a pitch that their stated gender or age hardly has.

    Nobody checked those profiles, and a head that must be right 98 times in 100 cannot be
    measured against labels that are not.
    """
    octaves = defaultdict(list)
    for row, voice, variant in zip(examples.rows, examples.voices, examples.variants, strict=True):
        if variant == PLAIN and row.dataset in PLAIN_SPEECH and voice.octaves is not None:
            kind = "child" if row.age == "child" else row.gender
            octaves[row.speaker, BELIEVABLE_OCTAVES[kind]].append(voice.octaves)
    doubted = [
        speaker
        for (speaker, (lowest, highest)), own in octaves.items()
        if not lowest <= np.median(own) <= highest
    ]
    return examples.where(~np.isin(examples.column("speaker"), doubted))


def speech_task(examples: Examples) -> Task:
    labels = examples.column("speech")
    weights = _weights(examples, labels, {"speech": 0.9, "other": 0.1})
    sources = np.full(len(labels), "all")
    targets = _one_hot(labels)[:, :1]
    return Task(examples.features, labels, targets, weights, sources, _folds(examples), 1, 0)


def gender_task(examples: Examples) -> Task:
    labels = np.where(examples.column("age") == "child", "", examples.column("gender"))
    labels[np.array(examples.variants) == MADE_UP] = ""
    shares = {"female": 0.5, "male": 0.5}
    return _task(examples, labels, _one_hot(labels)[:, :1], shares, shrinkage=1.5)


def child_task(examples: Examples) -> Task:
    """Among high voices. One corpus has all the real children, so it cannot be held out."""
    years, is_child = examples.column("years").astype(float), examples.column("age") == "child"
    is_woman = (examples.column("gender") == "female") & (years >= GROWN_FROM_YEARS)
    labels = np.select([is_child, is_woman], ["child", "woman"], "")
    shares = {"child": 0.25, "woman": 0.75}
    task = _task(examples, labels, is_child[:, None], shares, shrinkage=1, needed="speechocean762")
    weights = task.weights * np.where(np.array(examples.variants) == MADE_UP, 0.5, 1)
    return replace(task, weights=weights, source_penalty=0, source_trust=0.5)


def age_task(examples: Examples) -> Task:
    bands, years = examples.column("age"), examples.column("years")
    labels = np.where((bands == "child") | (np.array(examples.variants) == MADE_UP), "", bands)
    # A voice changes in one way as it grows up and in another as it grows old.
    scales = np.column_stack([years.clip(13, 22) / 4, years.clip(17, 70) / 15])
    # Men and women age differently, and the middle bands have traits of their own.
    gender = np.where(examples.column("gender") == "female", 1, -1)[:, None]
    by_gender = gender * (scales - scales.mean(axis=0))
    targets = np.column_stack([scales, _one_hot(labels), by_gender, gender])
    return _task(examples, labels, targets, AGE_SHARES, shrinkage=1)


def emotion_task(examples: Examples) -> Task:
    labels = examples.column("emotion")
    task = _task(examples, labels, _one_hot(labels), EMOTION_SHARES, 2, 0.2, needed="crema-d")
    # Emotion suffers most from a new source, and few of its clips can be held out by source.
    return replace(task, source_penalty=3, stranger_weight=3)


def arousal_task(examples: Examples) -> Task:
    labels, shares = examples.column("arousal"), {"agitated": 0.4, "calm": 0.6}
    task = _task(examples, labels, _one_hot(labels)[:, :1], shares, 2, 0.2, needed="crema-d")
    return replace(task, source_penalty=3)


TASKS: dict[str, Callable[[Examples], Task]] = {
    "gender": gender_task,
    "child": child_task,
    "age": age_task,
    "emotion": emotion_task,
    "arousal": arousal_task,
}


def _task(
    examples: Examples,
    labels: NDArray[np.str_],
    targets: NDArray[np.generic],
    shares: Mapping[str, float],
    shrinkage: float,
    speaker_power: float = 0.8,
    needed: str = "",
) -> Task:
    """Examples without a label are scored, but teach nothing. The `needed` corpus is kept in."""
    corpora = examples.column("dataset")
    return Task(
        examples.features,
        np.where(labels == "", next(iter(shares)), labels),
        targets.astype(np.float32),
        _weights(examples, labels, shares, speaker_power) * (labels != ""),
        examples.column("source"),
        _folds(examples),
        shrinkage,
        source_penalty=1,
        corpora=[corpora == name for name in np.unique(corpora) if name != needed],
    )


def known_speech(examples: Examples) -> KnownSpeech:
    features = examples.features[examples.column("speech") == "speech"]
    centre, scale = features.mean(axis=0), features.std(axis=0)
    distances = KnownSpeech(centre, scale, np.inf).distance(features)
    return KnownSpeech(centre, scale, float(np.quantile(distances, 0.999)))


def _one_hot(labels: NDArray[np.str_]) -> NDArray[np.float32]:
    return (labels[:, None] == np.unique(labels[labels != ""])).astype(np.float32)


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
