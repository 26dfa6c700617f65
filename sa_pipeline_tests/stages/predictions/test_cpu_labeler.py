from dataclasses import replace

import pytest

from sa_pipeline.config.prose import classes_named
from sa_pipeline.schema.fields import OBSERVED_FIELDS
from sa_pipeline.schema.labels import Label
from sa_pipeline.schema.priors import Acoustics, Pause, Statistics
from sa_pipeline.stages.priors.scales import pitch_class, speed_class
from sa_pipeline_tests.stages.predictions.requests import Voice, ask

ORDINARY = Statistics(
    pitch_hz=210,
    pitch_range_semitones=6,
    pitch_end_semitones=-3,
    voiced_ratio=0.7,
    energy_range_db=11,
    syllables_per_second=4.2,
    pause_ratio=0,
    spectral_tilt_db=-15,
    harmonicity_db=14,
    text_confidence=0.95,
)


def measured(field, request=None, clip=None, **changes):
    statistics = replace(ORDINARY, **changes)
    clip = clip or Voice()
    return ask(field, request=request, clip=clip, statistics=statistics, voice_type="female")


def pauses(*lengths):
    return tuple(Pause(0, length) for length in lengths)


def test_scales():
    assert [pitch_class(170, voice) for voice in ("male", "female", None)] == ["high", "low", None]
    assert [pitch_class(hz, None) for hz in (70, 400)] == ["very_low", "very_high"]
    assert [speed_class(4.2, language) for language in ("zh", "en", "de")] == [
        "medium",
        "medium",
        None,
    ]


@pytest.mark.parametrize("field", OBSERVED_FIELDS)
@pytest.mark.parametrize(
    "evidence", [{"clip": None}, {"statistics": Statistics(), "acoustics": Acoustics()}]
)
def test_no_evidence_gives_null_with_a_reason(field, evidence):
    label = ask(field, request={"spoken_language": None}, **evidence)
    assert label.basis and label == Label.unknown(label.basis)


@pytest.mark.parametrize(
    ("field", "changes", "name", "words"),
    [
        ("pitch", {"pitch_hz": 270}, "high", "音高偏高，句末下行"),
        ("pitch", {"pitch_hz": 120, "pitch_end_semitones": None}, "very_low", "音高很低"),
        ("speed", {"syllables_per_second": 5.8}, "fast", "语速偏快"),
        ("rhythm", {}, "flowing", "节奏连贯流畅，中间没有明显停顿"),
        ("rhythm", {"pause_ratio": 0.18, "pauses": pauses(350, 400)}, "measured", "几处短暂停顿"),
        ("rhythm", {"pause_ratio": 0.25, "pauses": pauses(260, 1200)}, "uneven", "较长"),
        ("rhythm", {"pause_ratio": 0.45, "pauses": pauses(*[600] * 5)}, "halting", "停顿较多"),
        ("tone", {}, "even", "语调平稳"),
        ("tone", {"pitch_range_semitones": 2, "energy_range_db": 5}, "flat", "力度均匀"),
        ("tone", {"pitch_range_semitones": 12}, "lively", "起伏"),
        ("tone", {"pitch_range_semitones": 12, "energy_range_db": 20}, "emphatic", "轻重"),
        ("tone", {"pitch_end_semitones": 8}, "rising", "上扬"),
        ("texture", {}, "clear", "干净"),
        ("texture", {"spectral_tilt_db": -6}, "bright", "明亮"),
        ("texture", {"spectral_tilt_db": -26}, "mellow", "柔和"),
        ("texture", {"spectral_tilt_db": -26, "harmonicity_db": 3}, "breathy", "气声"),
        ("texture", {"harmonicity_db": 3}, "rough", "沙哑"),
        ("pronunciation", {}, "clear", "吐字清晰"),
        ("pronunciation", {"text_confidence": 0.3}, "unclear", "不易听清"),
    ],
)
def test_words_follow_the_measures(field, changes, name, words):
    label = measured(field, **changes)
    assert label.classes == (name,) and words in label.value
    assert any(letter.isdigit() for letter in label.basis)
    assert measured(field, {"label_language": "en"}, **changes).value.isascii()


@pytest.mark.parametrize("language", ["zh", "en"])
@pytest.mark.parametrize("ending", [-5, 0, 5])
def test_the_contour_does_not_read_as_another_pitch_class(language, ending):
    label = measured("pitch", {"label_language": language}, pitch_end_semitones=ending)
    assert classes_named("pitch", label.value) == ("medium",)


def test_a_lexical_tone_is_not_a_rising_intonation():
    assert measured("tone", pitch_end_semitones=4.5).classes == ("even",)
    english = measured("tone", {"spoken_language": "en"}, pitch_end_semitones=4.5)
    assert english.classes == ("rising",)


def test_a_measured_class_has_no_confidence_and_weak_evidence_cannot_carry_it_at_an_edge():
    weak = {"weak_evidence": ("statistics",)}
    assert (measured("pitch", weak).classes, measured("pitch").confidence) == (("medium",), None)
    assert measured("pitch", pitch_hz=251).classes == ("high",)
    assert measured("pitch", weak, pitch_hz=251).value is None
    assert measured("texture", weak, harmonicity_db=0).value is None
    assert measured("pronunciation", weak, text_confidence=0.2).value is None


def test_too_little_speech_or_the_wrong_text_gives_null():
    for field in ("speed", "rhythm", "texture"):
        assert measured(field, clip=Voice(duration_ms=400)).value is None
    assert measured("speed", syllables_per_second=30).value is None
    assert measured("pitch", voiced_ratio=0.05).value is None


@pytest.mark.parametrize(
    ("language", "confidence", "value"),
    [("zh", None, "普通话"), ("de", 0.9, "德语"), ("en", 0.4, None), ("xx", 0.9, None)],
)
def test_accent_is_the_language_alone(language, confidence, value):
    request = {"spoken_language": language, "language_confidence": confidence}
    assert ask("accent", request=request).value == value
