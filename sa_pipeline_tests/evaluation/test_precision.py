from pathlib import Path

import pytest

from sa_pipeline.evaluation.answers import read_answers
from sa_pipeline.evaluation.tabulate import precision_table
from sa_pipeline_tests.evaluation.benchmarks import score, segment, use_vectors
from sa_pipeline_tests.evaluation.test_label_eval import labelled, numbers

FIGURES = "{0}_coverage {0}_precision {0}_constant {0}_constant_of_all"


def test_coarse_answers_are_scored_apart_and_neither_help_nor_harm_the_fine(home):
    reference = labelled("age", [25, 25, 70, 70, 70, 8, 8, 8])
    said = ["adult", "成年", "adult", "elderly", "teen", "adult", "child", None]
    summary = score(home, reference, labelled("age", said, [1, 1, 1, 1, 0.5, 0.5, 1, None]))
    age = summary["fields"]["age"]
    assert numbers(age, FIGURES.format("fine")) == [3 / 8, 2 / 3, 2 / 3, 3 / 8]
    assert numbers(age, FIGURES.format("coarse")) == [4 / 8, 3 / 4, 3 / 4, 5 / 8]
    assert numbers(age, "score accuracy within_one_band coverage") == [2 / 8, 2 / 8, 2 / 8, 7 / 8]
    assert numbers(age, "answered_accuracy confident_accuracy") == [2 / 3, 1]
    assert numbers(age, "calibration_error") == [2 * 0.5 / 7]
    assert age["recall"]["child"] == pytest.approx(1 / 3)
    curve = {point.pop("min_confidence"): point for point in age["precision_curve"]["coarse"]}
    assert curve[0.5] == {"coverage": 4 / 8, "precision": 3 / 4, "count": 4}
    assert curve[0.6] == {"coverage": 3 / 8, "precision": 1, "count": 3}
    assert summary["slices"]["age"]["under_13"]["fields"]["age"]["coarse_precision"] == 0
    coarse = ["age", "coarse", "all", "50.00", "75.00", "75.00", "62.50"]
    assert coarse in precision_table(summary).rows
    assert "age: precision against coverage" in Path(summary["report"]).read_text("utf-8")


@pytest.mark.parametrize(("last", "closed"), [("child", 1), (None, None)])
def test_a_coarse_reference_judges_only_at_its_own_level(home, last, closed):
    reference = labelled("age", ["adult", "adult", "adult", last])
    predicted = labelled("age", ["elderly", "adult", "child", "child"], [0.9] * 4)
    score(home, reference, predicted, pin=True)
    summary = score(home, reference, predicted)
    age = summary["fields"]["age"]
    assert age["coarse_precision"] == pytest.approx(2 / 3)
    assert age["score"] == summary["average"] == age.get("fine_precision") == closed
    assert "adult" not in age["recall"]
    assert {row["after"] for row in summary["baseline"]["differences"]} <= {0, 1}


def test_calm_is_neutral_in_a_reference_and_coarse_as_a_class(home, monkeypatch):
    use_vectors(monkeypatch, dict.fromkeys(["neutral", "calm", "sad", "angry"], (1, 0)))
    said = ["neutral", "calm", "calm", "calm"]
    predicted = [segment("A", i, i + 1, classes={"emotion": name}) for i, name in enumerate(said)]
    reference = labelled("emotion", ["calm", "calm", "sad", "angry"])
    summary = score(home, reference, {"a": predicted}, "evaluation.encoder=stand-in")
    emotion = summary["fields"]["emotion"]
    assert numbers(emotion, FIGURES.format("fine")) == [1 / 4, 1, 1, 2 / 4]
    assert numbers(emotion, FIGURES.format("coarse")) == [3 / 4, 2 / 3, 2 / 3, 3 / 4]
    assert "precision_curve" not in emotion


def test_each_name_in_a_list_is_judged(home, monkeypatch):
    words = ["laughter", "coughing", "coughing and laughter", "none"]
    use_vectors(monkeypatch, dict.fromkeys(words, (1, 0)))
    reference = labelled("paralinguistic", ["laugh", "laugh", "none", "cough", "none"])
    predicted = labelled("paralinguistic", ["cough, laugh", "laugh", "laugh", None, "none"])
    summary = score(home, reference, predicted, "evaluation.encoder=stand-in")
    events = summary["fields"]["paralinguistic"]
    assert numbers(events, FIGURES.format("names")) == [3 / 5, 2 / 4, 2 / 3, 2 / 5]
    assert numbers(events, "names_recall fine_coverage fine_precision") == [2 / 3, 4 / 5, 2 / 4]


@pytest.mark.parametrize(
    ("field", "words", "given", "expected"),
    [
        ("emotion", "Calm", None, "neutral"),
        ("emotion", "平静", None, "neutral"),
        ("emotion", "calm (moderate)", None, "neutral"),
        ("emotion", "calm (moderate)", "neutral", "neutral"),
        ("emotion", "calm", "calm", "calm"),
        ("emotion", "calm", "sad", "sad"),
        ("emotion", "calm", "angry", "neutral"),
        ("emotion", "neutral", "calm", "neutral"),
        ("emotion", "不激动", None, "calm"),
        ("emotion", "激动", "angry", "angry"),
        ("age", "adult", "elderly", "elderly"),
        ("age", "adult", "child", "adult"),
        ("age", "a young adult", None, "young_adult"),
        ("age", "an adult in her forties", "adult", "middle_aged"),
        ("age", "未成年", None, None),
    ],
)
def test_the_class_that_words_and_classes_give_together(field, words, given, expected):
    assert read_answers({field: words, "classes": {field: given}})[field].label_class == expected
