from pathlib import Path

import numpy as np
import pytest

from sa_pipeline.models.hearing import Claim, Claims
from training import claims
from training.corpus import Row


class Scored(claims.Trial):
    def scores(self, heads, field):
        return self.own


def trials(dataset, language, sureness, is_stranger=True, truths=("angry", "neutral")):
    """The score for `angry` shows the truth as well as `sureness` says."""
    random = np.random.default_rng(len(dataset))
    for index in range(4000):
        truth = truths[index % len(truths)]
        odds = random.normal(sureness if truth == "angry" else -sureness, 1.5)
        row = Row(Path("a"), dataset, "speech", f"{dataset}{index % 30}", language, "", 30, truth)
        yield Scored(row, {"angry": 1 / (1 + np.exp(-odds))}, None, is_stranger)


def fitted(*corpora):
    return claims.fit_claims({}, {"emotion": [trial for each in corpora for trial in each]})


def stated(earned, corpus):
    answers = [(earned.earned("emotion", each.own, "en"), each.row.emotion) for each in corpus]
    return np.array([(said["angry"], truth == "angry") for said, truth in answers if said])


def test_confidence_is_the_share_that_is_right_and_reaches_the_precision():
    earned = fitted(trials("acted", "en", 1))
    confidence, right = stated(earned, trials("unseen actors", "en", 1)).mean(axis=0)
    assert right == pytest.approx(confidence, abs=0.05)
    assert right == pytest.approx(claims.TOGETHER["emotion"], abs=0.05)


def test_a_class_that_is_right_only_on_the_corpus_it_was_learnt_from_is_never_stated():
    seen = list(trials("seen", "en", 3, is_stranger=False))
    assert fitted(seen, trials("strange", "de", 3)).by_class
    assert not fitted(seen, trials("strange", "de", -1)).by_class


def test_a_class_must_hold_in_each_language():
    assert not fitted(trials("acted", "de", 3), trials("english", "en", -1)).by_class


def test_false_alarms_on_plain_speech_raise_the_threshold():
    acted, plain = (
        list(trials("acted", "en", 3)),
        list(trials("common-voice", "en", 1, True, ["neutral"])),
    )
    assert len(stated(fitted(acted), plain)) > 0.05 * len(plain)
    assert len(stated(fitted(acted, plain), plain)) <= claims.FALSE_ALARMS * len(plain)


def test_no_score_is_as_sure_as_a_persons_word():
    assert Claim(5, 5, 0.9).confidence(1) == 0.995


def test_a_finer_class_comes_before_a_surer_coarse_one():
    earned = Claims(dict.fromkeys(("angry", "agitated"), Claim(1, 0, 0.6)))
    scores = {"agitated": 0.99, "angry": 0.7, "sad": 0.99}
    assert list(earned.earned("emotion", scores, "en")) == ["angry", "agitated"]
    assert list(earned.earned("emotion", scores, "zh")) == ["agitated"]
