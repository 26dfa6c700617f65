"""From what the voice heads hear in a clip, and in its speaker, to the classes that may be stated.

Training scores this same code on held-out corpora, which is where `Claims` come from.
"""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from sa_pipeline.models.windows import Features, Head, Scores
from sa_pipeline.schema.fields import COARSE_CLASSES, EMOTIONS

MIN_SECONDS: dict[str, float] = {"gender": 0.3, "age": 0.6, "emotion": 0.6}
"""The least sound, pauses not counted, that a field is judged on."""
FULL_SECONDS = 6
"""A clip counts by its length up to here."""
MAX_OWN_SHARE = 0.4
"""Of the evidence on a speaker's trait. A clip that is someone else's then gives null."""
MIN_BASELINE_CLIPS = 3
MAX_CONFIDENCE = 0.995
"""A few hundred speakers can show no more, and 1 is for what a person checked."""
EMOTION_LANGUAGES = ("en",)
"""Those in which an emotion's class was measured. The others get `calm` or `agitated`."""


@dataclass(frozen=True)
class Hearing:
    """One clip, or the mean of several."""

    logits: Mapping[str, Features]
    """By head."""
    octaves: float | None
    """The median pitch, above any fixed one."""
    seconds: float
    clips: int = 1

    @property
    def is_baseline(self) -> bool:
        """Whether it sums up enough clips to stand for the speaker's usual."""
        return self.clips >= MIN_BASELINE_CLIPS


def mean_of(hearings: Sequence[Hearing], weights: Sequence[float] | None = None) -> Hearing:
    """One voice's clips share their errors, so a sum would be far too sure."""
    weights = weights or [min(each.seconds, FULL_SECONDS) for each in hearings]
    pitches = [each.octaves for each in hearings if each.octaves is not None]
    return Hearing(
        {
            name: np.average([each.logits[name] for each in hearings], axis=0, weights=weights)
            for name in hearings[0].logits
        },
        float(np.median(pitches)) if pitches else None,
        sum(each.seconds for each in hearings),
        sum(each.clips for each in hearings),
    )


def blended(own: Hearing | None, usual: Hearing | None) -> Hearing | None:
    """The pitch is the speaker's, since one clip's follows its mood."""
    if own is None or usual is None:
        return own or usual
    share = MAX_OWN_SHARE * min(own.seconds, FULL_SECONDS) / FULL_SECONDS
    return replace(usual, logits=mean_of([own, usual], [share, 1 - share]).logits)


def gender_evidence(voice: Hearing) -> tuple[str, Features]:
    """The head that weighs it, and the gender head's score with the pitch."""
    name = "gender_of_speaker" if voice.is_baseline else "gender_of_clip"
    return name, np.array([voice.logits["gender"][0], np.clip(voice.octaves or 0, -0.5, 0.5)])


def _gender_and_child(heads: Mapping[str, Head], voice: Hearing) -> tuple[Scores, float]:
    name, evidence = gender_evidence(voice)
    gender = heads[name].scores(evidence)
    # To the gender head, every unbroken voice is a woman's. Half of the children are girls.
    child = gender["female"] * heads["child"].scores_of(voice.logits["child"])["child"]
    return gender | {"female": gender["female"] - child / 2}, child


def trait_scores(heads: Mapping[str, Head], voice: Hearing) -> dict[str, Scores]:
    """Of `gender` and `age`, where there is enough sound."""
    gender, child = _gender_and_child(heads, voice)
    bands = heads["age"].scores_of(voice.logits["age"])
    age = {band: (1 - child) * score for band, score in bands.items()}
    scores = {"gender": gender, "age": age | {"child": child, "adult": 1 - child}}
    return {field: each for field, each in scores.items() if voice.seconds >= MIN_SECONDS[field]}


def arousal_evidence(own: Hearing, usual: Hearing) -> dict[str, Features]:
    """By the head that weighs it: the clip's arousal, and its rise above the speaker's usual."""
    arousal = own.logits["arousal"][0]
    rise = 0 if own.octaves is None or usual.octaves is None else own.octaves - usual.octaves
    above = arousal - usual.logits["arousal"][0], np.clip(rise, -0.5, 0.75)
    return {"arousal_of_clip": np.array([arousal]), "arousal_above_usual": np.array(above)}


def emotion_scores(heads: Mapping[str, Head], own: Hearing, usual: Hearing | None) -> Scores:
    """A class scores the least of what the clip shows, and what sets it apart from its speaker.

    Some voices and lines sound angry or sad whatever is said. Someone who rages throughout gets
    null, and is not called calm. Neither `calm` nor `agitated` is scored without a baseline.
    """
    if own.seconds < MIN_SECONDS["emotion"]:
        return {}
    head, logits = heads["emotion"], own.logits["emotion"]
    # No child acted in the training data, and a child's plain voice can pass for a frightened one.
    _, child = _gender_and_child(heads, blended(own, usual) or own)
    scores = {name: min(score, 1 - child) for name, score in head.scores_of(logits).items()}
    if usual is None or not usual.is_baseline:
        return scores
    colour = usual.logits["emotion"] - usual.logits["emotion"][head.classes.index("neutral")]
    apart = head.scores_of(logits - colour.clip(min=0))
    alone, above = (heads[name].scores(each) for name, each in arousal_evidence(own, usual).items())
    raised = dict.fromkeys(COARSE_CLASSES["emotion"]["agitated"], above["agitated"])
    views = (scores, apart, alone, above, raised)
    return {name: min(view.get(name, 1) for view in views) for name in scores | alone}


@dataclass(frozen=True)
class Claim:
    """A logistic map from a class's score to how often it was right, and how much it needs."""

    slope: float
    bias: float
    needed: float

    def confidence(self, score: float) -> float:
        chance = 1 / (1 + np.exp(-self.slope * log_odds(score) - self.bias))
        return min(float(chance), MAX_CONFIDENCE)


def log_odds(score: float) -> float:
    score = min(max(score, 1e-4), 1 - 1e-4)
    return float(np.log(score / (1 - score)))


@dataclass(frozen=True)
class Claims:
    """A class that was not right often enough at any confidence has none, and is never stated."""

    by_class: Mapping[str, Claim]

    @classmethod
    def read(cls, path: Path) -> "Claims":
        return cls({name: Claim(**each) for name, each in json.loads(path.read_bytes()).items()})

    def earned(self, field: str, scores: Scores, language: str | None) -> Scores:
        """The confidence of each class that may be stated: finer ones first, then the surer."""
        earned = {
            name: confidence
            for name, score in scores.items()
            if (claim := self.by_class.get(name))
            if name not in EMOTIONS or language in EMOTION_LANGUAGES
            if (confidence := claim.confidence(score)) >= claim.needed
        }
        coarse = COARSE_CLASSES.get(field, {})
        return dict(sorted(earned.items(), key=lambda item: (item[0] in coarse, -item[1])))
