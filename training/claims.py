"""Decides which classes the voice heads may state, from trials on corpora that they never saw."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from sklearn.linear_model import LogisticRegression

from sa_pipeline.models.hearing import (
    Claim,
    Claims,
    Hearing,
    arousal_evidence,
    blended,
    emotion_scores,
    gender_evidence,
    log_odds,
    mean_of,
    trait_scores,
)
from sa_pipeline.models.windows import Head, Scores
from sa_pipeline.schema.fields import COARSE_CLASSES, is_true_of
from training.corpus import GROWN_FROM_YEARS, PLAIN_SPEECH, Row
from training.features import Mask

PRECISION = {"gender": 0.98, "age": 0.9, "emotion": 0.8}
"""The share of a class's answers that must be right."""
TOGETHER = PRECISION | {"emotion": 0.87}
"""The same for a field's answers on held-out corpora. The acted ones hold only clear takes."""
LEAST_CONFIDENCE = 0.6
"""No single answer is less sure, however right all of them are together."""
SURER_CLASSES = {"female": 0.9, "male": 0.9, "adult": 0.9, "agitated": 0.9}
"""The first three are so common that their sure answers would carry any number of guesses.
The last is far rarer in talk than among actors."""
LANGUAGES = ("en", "zh")
CHILD_SHARE = 0.03
"""Children for each other speaker, where gender is judged."""
FALSE_ALARMS = 0.015
"""The most that a class may be given in a corpus where it never occurs."""
MIN_SPEAKERS = 4


@dataclass(frozen=True)
class Trial:
    row: Row
    own: Hearing
    usual: Hearing | None
    is_stranger: bool = True
    """Whether the heads that heard it were fitted without its whole corpus."""

    def scores(self, heads: Mapping[str, Head], field: str) -> Scores:
        if field == "emotion":
            return emotion_scores(heads, self.own, self.usual)
        voice = blended(self.own, self.usual)
        assert voice
        return trait_scores(heads, voice).get(field, {})


def in_recordings(trials: Sequence[Trial], variants: Sequence[str]) -> list[Trial]:
    """Each clip among its speaker's others, for those who have any."""
    return [
        Trial(each.row, each.own, usual, each.is_stranger)
        for own in _by_speaker(trials, variants)
        for usual in [mean_of([each.own for each in own])]
        for each in own
        if len(own) > 1
    ]


def in_neutral_talk(trials: Sequence[Trial], variants: Sequence[str]) -> Iterator[Trial]:
    """Each acted clip among its actor's neutral ones."""
    for own in _by_speaker(trials, variants):
        neutral = [each.own for each in own if each.row.emotion == "neutral"]
        for each in own if len(neutral) < len(own) else ():
            usual = mean_of([each.own, *(other for other in neutral if other is not each.own)])
            yield Trial(each.row, each.own, usual, each.is_stranger)


def _by_speaker(trials: Sequence[Trial], variants: Sequence[str]) -> list[list[Trial]]:
    groups = defaultdict(list)
    for trial, variant in zip(trials, variants, strict=True):
        groups[trial.row.speaker, variant].append(trial)
    return list(groups.values())


def fit_weighing(trials: Mapping[str, Sequence[Trial]]) -> dict[str, Head]:
    """The small heads that weigh a large one's score against the pitch and the speaker's usual."""
    cases = defaultdict(list)
    for trial in trials["emotion"]:
        if trial.usual and trial.usual.is_baseline:
            for name, evidence in arousal_evidence(trial.own, trial.usual).items():
                cases[name].append((evidence, trial.row.arousal, trial.row))
    for trial in trials["gender"]:
        if trial.row.age != "child" and (voice := blended(trial.own, trial.usual)):
            name, evidence = gender_evidence(voice)
            cases[name].append((evidence, trial.row.gender, trial.row))
    fitted = {}
    for name, found in cases.items():
        inputs, labels, rows = zip(*found, strict=True)
        model = LogisticRegression(C=10).fit(inputs, labels, weights(rows))
        weight, bias = model.coef_.T * [-0.5, 0.5], model.intercept_ * [-0.5, 0.5]
        fitted[name] = Head(tuple(model.classes_.tolist()), weight, bias)
    return fitted


def weights(rows: Sequence[Row]) -> NDArray[np.floating]:
    """Every corpus counts the same, and within it every speaker."""
    speakers, corpora = (
        np.unique([getattr(row, key) for row in rows], return_inverse=True)[1]
        for key in ("speaker", "source")
    )
    shares = 1 / np.bincount(speakers)[speakers]
    shares /= np.bincount(corpora, shares)[corpora]
    return shares / shares.mean()


class Record:
    """The trials of one field, as arrays."""

    def __init__(self, field: str, trials: Sequence[Trial], heads: Mapping[str, Head]) -> None:
        scored = [(trial, scores) for trial in trials if (scores := trial.scores(heads, field))]
        rows = [trial.row for trial, _ in scored]
        self.field = field
        self.classes = list(dict.fromkeys(name for _, scores in scored for name in scores))
        self.odds, self.is_true = {}, {}
        for name in self.classes:
            self.odds[name] = np.array([log_odds(scores.get(name, 0)) for _, scores in scored])
            self.is_true[name] = np.array([is_right(field, name, row) for row in rows])
        self.speakers, self.sources, self.languages, self.ages, datasets = (
            np.array([getattr(row, key) for row in rows])
            for key in ("speaker", "source", "language", "age", "dataset")
        )
        self.is_stranger = np.array([trial.is_stranger for trial, _ in scored])
        # That plain speech is neutral is assumed: it can show a false emotion, but no right one.
        self.is_judged = ~np.isin(datasets, PLAIN_SPEECH if field == "emotion" else ())
        self._weights = weights(rows)

    def weights(self, name: str, group: Mask) -> NDArray[np.floating]:
        """Zero outside the group. For gender, men and women count the same."""
        weight = self._weights * (group & self.is_judged)
        if self.field == "gender":
            if weight[is_child := self.ages == "child"].any():
                weight[is_child] *= CHILD_SHARE * weight[~is_child].sum() / weight[is_child].sum()
            truth = self.is_true[name].astype(int)
            weight /= np.bincount(truth, weight)[truth]
        return weight / max(weight.mean(), 1e-12)

    def holds(self, stated: Mapping[str, Mask], group: Mask, precision: float) -> bool:
        """Whether these answers together are right often enough, for enough speakers."""
        given = {name: self.weights(name, group) * at for name, at in stated.items()}
        right = sum(weight @ self.is_true[name] for name, weight in given.items())
        total = sum(given.values(), np.zeros(len(group)))
        is_enough = len(set(self.speakers[total > 0])) >= MIN_SPEAKERS
        return is_enough and right >= precision * total.sum()

    def is_rare_where_absent(self, name: str, stated: Mask) -> bool:
        return all(
            np.average(stated[at], weights=self._weights[at]) <= FALSE_ALARMS
            for source in set(self.sources)
            if not self.is_true[name][at := self.sources == source].any()
        )


def is_right(field: str, name: str | None, row: Row) -> bool:
    if name == "adult":
        return (row.years or 0) >= GROWN_FROM_YEARS
    return is_true_of(field, name, getattr(row, field))


def fit_claims(heads: Mapping[str, Head], trials: Mapping[str, Sequence[Trial]]) -> Claims:
    """Each class must hold in each language, and a field's classes together on strange corpora."""
    claims: dict[str, Claim] = {}
    for field, own in trials.items():
        record = Record(field, own, heads)
        fitted = {name: claim for name in record.classes if (claim := _claim(record, name))}
        for is_coarse in (False, True):
            coarse = COARSE_CLASSES.get(field, {})
            tier = {name: each for name, each in fitted.items() if (name in coarse) == is_coarse}
            claims |= _raised_for_strangers(record, tier)
    return Claims(claims)


def _claim(record: Record, name: str) -> Claim | None:
    odds, is_true = record.odds[name], record.is_true[name]
    weight = record.weights(name, np.ones(len(odds), bool))
    # Only the scores that could be stated need to map well.
    likely = (weight > 0) & (odds > -1)
    if len(set(is_true[likely])) < 2:
        return None
    model = LogisticRegression(C=10).fit(odds[likely, None], is_true[likely], weight[likely])
    claim = Claim(round(float(model.coef_[0, 0]), 3), round(float(model.intercept_[0]), 3), 0)
    languages = [record.languages == language for language in LANGUAGES]
    measurable = [at for at in languages if is_true[at & record.is_judged].any()]
    for needed in _steps(SURER_CLASSES.get(name, LEAST_CONFIDENCE)):
        stated = _stated(record, name, claim := replace(claim, needed=needed))
        is_rare = record.is_rare_where_absent(name, stated)
        if is_rare and all(
            record.holds({name: stated}, at, PRECISION[record.field]) for at in measurable
        ):
            return claim
    return None


def _raised_for_strangers(record: Record, claims: Mapping[str, Claim]) -> dict[str, Claim]:
    for least in _steps(LEAST_CONFIDENCE):
        raised = {name: replace(c, needed=max(c.needed, least)) for name, c in claims.items()}
        stated = {name: _stated(record, name, claim) for name, claim in raised.items()}
        if record.holds(stated, record.is_stranger, TOGETHER[record.field]):
            return raised
    return {}


def _stated(record: Record, name: str, claim: Claim) -> Mask:
    return claim.slope * record.odds[name] + claim.bias >= log_odds(claim.needed)


def _steps(lowest: float) -> list[float]:
    return np.arange(lowest, 1, 0.005).round(3).tolist()
