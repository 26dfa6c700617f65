"""What the heads for vocal events, background sounds and the room learn from."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from sa_pipeline.models.sound_heads import scene_features, smoothed, vocal_features
from sa_pipeline.models.windows import BLOCK_SAMPLES, Features
from training.features import Heard
from training.linear import Fit, Task
from training.mixtures import KIND_OF, fold_of

VOCAL_CLASS = {"cough": "cough", "sneeze": "sneeze", "baby_cry": "cry", "speech": "speech"}
"""Any other spliced sound is `other`."""
_LOUD_STEP = 160
_STEPS = (0.5, 0.6, 0.7, 0.75, 0.8, 0.9)


def background_task(clips: Sequence[Heard]) -> Task:
    labels = np.array(["background" if clip.truth.background else "quiet" for clip in clips])
    # A faint background is hardly there: asking as much of it as of a loud one blurs the head.
    loudness = np.interp([min(clip.truth.snr_db, 24) for clip in clips], (10, 24), (1, 0))
    return replace(_scene_task(clips, labels, shrinkage=2), targets=loudness[:, None])


def background_line(clips: Sequence[Heard], fit: Fit) -> str:
    """What `NOTICED_FROM` is chosen from."""
    scores = fit.unseen_speakers[:, fit.head.classes.index("background")]
    near_10_db = scores[[7 < clip.truth.snr_db < 13 for clip in clips]]
    plain = scores[[not (clip.truth.background or clip.truth.room) for clip in clips]]
    steps = (f"{at}: {np.mean(near_10_db >= at):.1%}, {np.mean(plain >= at):.1%}" for at in _STEPS)
    return f"Background noticed near 10 dB, and claimed on plain speech, at {'; '.join(steps)}"


def kind_task(clips: Sequence[Heard]) -> Task:
    """Quiet clips teach too: a sure kind is claimed on this head's word alone."""
    labels = np.array([KIND_OF.get(clip.truth.background, "other") for clip in clips])
    return _scene_task(clips, labels, shrinkage=0.8)


def room_task(clips: Sequence[Heard]) -> Task:
    labels = np.array([clip.truth.room or "dry_room" for clip in clips])
    return _scene_task(clips, labels, shrinkage=2.5)


def vocal_task(clips: Sequence[Heard]) -> Task:
    """An example a block."""
    parts = [vocal_features(clip.windows[0]) for clip in clips]
    labels, weights = map(np.concatenate, zip(*map(_block_labels, clips), strict=True))
    folds = np.repeat([fold_of(clip.row) for clip in clips], [len(part) for part in parts])
    return _task(np.concatenate(parts, dtype=np.float32), labels, weights, folds, shrinkage=0.2)


TASKS: dict[str, Callable[[Sequence[Heard]], Task]] = {
    "kind": kind_task,
    "room": room_task,
    "vocal": vocal_task,
}


def threshold_lines(clips: Sequence[Heard], fits: Mapping[str, Fit]) -> Iterator[str]:
    """For each class and threshold, the clips on which it would be claimed when held out."""
    backgrounds = np.array([KIND_OF.get(clip.truth.background, "quiet") for clip in clips])
    truths = {
        "kind": backgrounds,
        "room": np.array([clip.truth.room or "dry_room" for clip in clips]),
        "vocal": np.array([_vocal_class(clip) for clip in clips]),
    }
    for name, fit in fits.items():
        scores, classes = fit.unseen_speakers, list(fit.head.classes)
        if name == "vocal":
            ends = np.cumsum([len(clip.windows[0].blocks) for clip in clips])
            scores = np.array([smoothed(part).max(axis=0) for part in np.split(scores, ends[:-1])])
        for column, label in enumerate(classes):
            is_true = truths[name] == label
            claims = {step: scores[:, column] >= step for step in _STEPS}
            steps = (f"{at}: {is_true[said].sum()}/{said.sum()}" for at, said in claims.items())
            yield f"{name}.{label}, of {is_true.sum()}. Right/claimed at {'; '.join(steps)}"


def _vocal_class(clip: Heard) -> str:
    return VOCAL_CLASS.get(clip.truth.spliced or "speech", "other")


def _block_labels(clip: Heard) -> tuple[NDArray[np.str_], NDArray[np.floating]]:
    window, truth = clip.windows[0], clip.truth
    middles = window.start + (np.arange(len(window.blocks)) + 0.5) * BLOCK_SAMPLES
    steps = (middles - truth.splice_start) // _LOUD_STEP
    is_loud = np.isin(steps, np.flatnonzero(truth.splice_loud))
    name = _vocal_class(clip)
    # The sound's edges, its own pauses and its echo are neither it nor speech.
    is_near = (steps > -8) & (steps < len(truth.splice_loud) + 20) & (name != "speech")
    return np.where(is_loud, name, "speech"), np.select([is_loud, is_near], [2, 0], 1.0)


def _scene_task(clips: Sequence[Heard], labels: NDArray[np.str_], shrinkage: float) -> Task:
    features = np.array([scene_features(clip.windows[0]) for clip in clips])
    folds = np.array([fold_of(clip.row) for clip in clips])
    return _task(features, labels, np.ones(len(clips)), folds, shrinkage)


def _task(
    features: Features,
    labels: NDArray[np.str_],
    weights: NDArray[np.floating],
    folds: NDArray[np.integer],
    shrinkage: float,
) -> Task:
    targets = (labels[:, None] == np.unique(labels)).astype(np.float32)
    targets = targets[:, :1] if targets.shape[1] == 2 else targets
    sources = np.full(len(labels), "all")
    return Task(features, labels, targets, weights, sources, folds, shrinkage, source_penalty=0)
