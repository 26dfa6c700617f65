from dataclasses import replace

import pytest

from sa_pipeline.schema.contracts import Neighbour
from sa_pipeline.stages.predictions.evidence import SpeakerSpeech
from sa_pipeline_tests.stages.predictions.requests import Voice, ask, objection

WOMAN, MAN = Voice(4, hertz=215), Voice(-4, hertz=115)
CHILD = Voice(4, hertz=270, child=2)
ANGRY = replace(WOMAN, emotion="angry", arousal=2, hertz=310)
ENGLISH = {"spoken_language": "en", "label_language": "en"}
HISTORY_FIRST = {"priority": ("speaker_history", "clip")}


def among(clip, usual, count=8):
    others = (replace(usual, take=take + 1) for take in range(count))
    return {"clip": clip, "speaker_speech": SpeakerSpeech((clip, *others))}


def emotion(request=ENGLISH, **evidence):
    return ask("emotion", request=request, **{"emotion_prior": {"neutral": 1.0}} | evidence)


@pytest.mark.parametrize(
    ("voice", "gender", "age"),
    [
        (WOMAN, "female", "adult"),
        (MAN, "male", "adult"),
        (CHILD, None, "child"),
        pytest.param(replace(CHILD, child=-0.1), None, None, id="a woman or a boy"),
        pytest.param(Voice(0.3), None, "adult", id="between the genders"),
    ],
)
def test_a_trait_is_stated_only_where_it_is_sure(voice, gender, age):
    for evidence in ({"clip": voice}, among(voice, voice)):
        assert [ask(name, **evidence).only_class for name in ("gender", "age")] == [gender, age]


def test_a_speakers_low_pitch_settles_what_the_head_leaves_open():
    unsure = Voice(-0.5, hertz=115)
    assert ask("gender", **among(unsure, unsure)).classes == ("male",)
    higher = replace(unsure, hertz=175)
    assert ask("gender", **among(higher, higher)).classes is None


def test_repeating_a_doubt_does_not_make_it_sure():
    unsure = Voice(0.4)
    assert ask("gender", **among(unsure, unsure, 200)).classes is None


def test_a_boy_who_once_sounds_like_a_woman_is_not_one():
    evidence = among(replace(WOMAN, child=-1.5), CHILD)
    assert ask("gender", clip=evidence["clip"]).classes == ("female",)
    assert (ask("gender", **evidence).classes, ask("age", **evidence).classes) == (None, ("child",))


@pytest.mark.parametrize("own", [Voice(), replace(MAN, duration_ms=500)])
def test_a_short_clip_leans_on_its_speaker(own):
    assert ask("gender", request=HISTORY_FIRST, **among(own, WOMAN)).classes == ("female",)


@pytest.mark.parametrize(
    "objected", [None, objection("follow_speaker", "male", rule="speaker_drift")]
)
def test_a_long_clip_in_another_voice_keeps_its_own_gender(objected):
    assert ask("gender", objection=objected, **among(MAN, WOMAN)).classes == ("male",)
    assert ask("gender", request=HISTORY_FIRST, **among(MAN, WOMAN)).classes == ("female",)


def test_a_gender_that_the_pitch_belies_is_withdrawn():
    refused = objection("follow_speaker", "male", rule="related_fields")
    assert ask("gender", clip=MAN, objection=refused).classes is None


def test_an_emotion_is_named_in_english_and_backs_off_in_mandarin():
    evidence = among(ANGRY, WOMAN)
    named = emotion(**evidence)
    assert (named.value, named.intensity) == ("angry", None) and named.confidence > 0.8
    assert emotion(None, **evidence).value == "激动"
    assert emotion(None, **among(WOMAN, WOMAN)).classes == ("calm",)
    assert emotion(None, clip=ANGRY).classes is None


def test_an_unsure_emotion_backs_off_before_it_is_null():
    assert emotion(**among(replace(ANGRY, sureness=0.5), WOMAN)).classes == ("agitated",)
    assert emotion(clip=replace(ANGRY, sureness=0.5)).classes is None


@pytest.mark.parametrize("request_", [ENGLISH, None])
def test_a_voice_that_always_sounds_angry_is_neither_angry_nor_calm(request_):
    assert emotion(request_, **among(ANGRY, ANGRY)).classes is None


def test_a_child_gets_no_emotion_that_was_learnt_from_adults():
    assert emotion(clip=replace(CHILD, emotion="fearful")).classes is None
    assert emotion(clip=replace(WOMAN, emotion="fearful")).classes == ("fearful",)


def test_another_models_emotion_is_kept_and_marked_as_unmeasured():
    other = {"is_emotion_unmeasured": True}
    kept = emotion(other, emotion_prior={"sad": 0.7, "neutral": 0.3, "other": None})
    assert (kept.value, kept.confidence) == ("悲伤", None) and "unmeasured" in kept.basis
    unsure = {"sad": 0.3, "happy": 0.3, "neutral": 0.3}
    backed_off = emotion(ENGLISH | other, emotion_prior=unsure, **among(ANGRY, WOMAN))
    assert backed_off.classes == ("agitated",)


def test_without_an_emotion_model_nothing_supplies_an_emotion():
    angry = (Neighbour("previous", "p", "a", True, 100, "", "angry"),)
    assert emotion(emotion_prior=None, neighbours=angry, **among(ANGRY, WOMAN)).value is None


def test_a_refused_emotion_backs_off_unless_that_is_refused_too():
    evidence = among(ANGRY, WOMAN)
    assert emotion(objection=objection("abstain", "angry"), **evidence).classes == ("agitated",)
    both = objection("abstain", "angry", "agitated")
    assert emotion(objection=both, **evidence).classes is None
