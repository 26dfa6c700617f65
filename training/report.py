"""The model card's tables."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from sa_pipeline.models.heads import MIN_CONFIDENCE, MIN_SECONDS, Hearing, Weights
from sa_pipeline.models.windows import Features
from sa_pipeline.schema.fields import FIELDS
from training.corpus import NEVER_TRAINED_ON, PLAIN_SPEECH
from training.features import Examples, Mask
from training.tasks import labelled

_SURE = 0.8


def accuracy_table(
    field: str, classes: Sequence[str], examples: Examples, probabilities: Features
) -> str:
    """A line a source. A clip on which the head abstained has zeros, and counts as a miss."""
    truth, sources = examples.column(field), examples.column("source")
    confidence = probabilities.max(axis=1)
    answers = np.where(confidence > 0, np.array(classes)[probabilities.argmax(axis=1)], "")
    if field != "emotion":
        # Emotion's targets are set before abstaining; for the others a null is a miss.
        answers[confidence < MIN_CONFIDENCE[field]] = ""
    right = answers == truth
    groups = {source: sources == source for source in np.unique(sources)}
    if (strangers := np.isin(sources, NEVER_TRAINED_ON)).any():
        groups["never trained on"] = strangers
    if field != "emotion":
        groups["all"] = np.ones(len(truth), bool)

    titles = [field, "clips", "right", "recall", "answered", "right of those"]
    titles += [f"at {_SURE} or more", "right of those"]
    if field == "age":
        titles.append("within one band")
    lines = [titles, ["---"] * len(titles)]
    for name, group in groups.items():
        recalls = [right[group & (truth == label)].mean() for label in np.unique(truth[group])]
        line = [name, str(group.sum()), _percent(right[group]), _percent(np.array(recalls))]
        for threshold in (MIN_CONFIDENCE[field], _SURE):
            answered = confidence >= threshold
            line += [_percent(answered[group]), _percent(right[group & answered])]
        if field == "age":
            line.append(_percent(_within_one_band(answers, truth)[group]))
        lines.append(line)
    return "\n".join(f"| {' | '.join(line)} |" for line in lines) + "\n"


def threshold_line(classes: Sequence[str], truth: NDArray[np.str_], probabilities: Features) -> str:
    """What `MIN_CONFIDENCE` is chosen from."""
    right = np.array(classes)[probabilities.argmax(axis=1)] == truth
    steps = []
    for threshold in (0.28, 0.35, 0.45, 0.5, 0.6, 0.7, 0.8):
        answered = probabilities.max(axis=1) >= threshold
        steps.append(f"{threshold}: {_percent(answered)}, {_percent(right[answered])}")
    return f"Answered, and right of those, at {'; '.join(steps)}\n"


def test_tables(weights: Weights, examples: Examples) -> Iterator[str]:
    for field in MIN_SECONDS:
        classes = weights.heads[field].classes
        scored = labelled(examples, field)
        scored = scored.where(np.isin(scored.column(field), classes))
        yield accuracy_table(field, classes, scored, heard(weights, scored, field))

    plain = examples.where(np.isin(examples.column("dataset"), PLAIN_SPEECH))
    labels = labels_given(weights, plain, "emotion")
    for source in np.unique(plain.column("source")):
        given = labels[plain.column("source") == source]
        other = ~np.isin(given, ["neutral", ""])
        yield f"{source}: neutral {_percent(given == 'neutral')}, another emotion {_percent(other)}"

    has_answer = heard(weights, examples, "gender").sum(axis=1) > 0
    is_speech = examples.column("speech") == "speech"
    yield f"Speech refused outright: {(~has_answer[is_speech]).sum()} of {is_speech.sum()}"
    for source in np.unique(examples.column("source")[~is_speech]):
        taken = has_answer[examples.column("source") == source]
        yield f"{source} taken for speech: {taken.sum()} of {len(taken)}"


def unchanged_line(weights: Weights, name: str, before: Examples, after: Examples) -> str:
    shares = []
    for field in MIN_SECONDS:
        same = labels_given(weights, before, field) == labels_given(weights, after, field)
        shares.append(f"{field} {_percent(same)}")
    return f"Unchanged {name}, of {len(before.rows)} clips: {', '.join(shares)}"


def heard(weights: Weights, examples: Examples, field: str) -> Features:
    """The probabilities that the product gives, with zeros where it abstains."""
    table = np.zeros((len(examples.rows), len(weights.heads[field].classes)), np.float32)
    for line, features, seconds in zip(table, examples.features, examples.seconds, strict=True):
        if scores := getattr(weights.hear(features, seconds), field):
            line[:] = list(scores.values())
    return table


def labels_given(weights: Weights, examples: Examples, field: str) -> NDArray[np.str_]:
    """Empty where the label would be null."""
    probabilities = heard(weights, examples, field)
    top = np.array(weights.heads[field].classes)[probabilities.argmax(axis=1)]
    return np.where(probabilities.max(axis=1) >= MIN_CONFIDENCE[field], top, "")


def voice_answers(hearing: Hearing, turn: Mapping[str, str]) -> dict[str, str]:
    """A clip's own labels; its gender is right or wrong where the reference states one."""
    answers = {}
    for field, least in MIN_CONFIDENCE.items():
        scores = getattr(hearing, field) or {"null": 1}
        top = max(scores, key=scores.__getitem__)
        answers[field] = top if scores[top] >= least else "null"
    if turn.get("gender") and answers["gender"] != "null":
        answers["gender"] = "right" if answers["gender"] == turn["gender"] else "wrong"
    return answers


def _within_one_band(answers: NDArray[np.str_], truth: NDArray[np.str_]) -> Mask:
    band = FIELDS["age"].classes.index
    pairs = zip(answers, truth, strict=True)
    return np.array([bool(said) and abs(band(said) - band(true)) <= 1 for said, true in pairs])


def _percent(values: NDArray[np.generic]) -> str:
    return f"{100 * values.astype(float).mean():.1f}%" if len(values) else "-"
