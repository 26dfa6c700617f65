import re
from collections import Counter
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sa_pipeline.schema.fields import FIELDS, OBSERVED_FIELDS
from sa_pipeline.schema.labels import Label
from sa_pipeline.schema.priors import SoundEvent
from sa_pipeline.stages.reviews.loop import review_labels
from sa_pipeline.stages.reviews.review import Verdict
from sa_pipeline_tests.states import ScriptedLabeler, label, labeling, state


def five(**middle):
    return [state(index, **(middle if index == 2 else {})) for index in range(5)]


def reviewed(states, first, again=None, max_rounds=2, reviewer=None, **planning):
    labeler = ScriptedLabeler(first, again)
    agent = labeling(states, labeler, **planning)
    predictions = agent.predict()
    labeler.batches.clear()
    return predictions, review_labels(agent, predictions, max_rounds, reviewer), labeler.batches


def objections(reviews):
    return [(review.field, review.rule) for review in reviews if review.verdict == "disputed"]


@pytest.mark.parametrize(
    ("middle", "field", "wrong", "rule"),
    [
        ({"text": "The rain never stops."}, "background_sound", "weather", "sound_from_words"),
        (
            {"text": "外面下雨了。", "snr_db": 28.0},
            "background_sound",
            "weather",
            "sound_from_words",
        ),
        ({"pitch_range_semitones": 1.5}, "emotion", "angry", "emotion_against_prosody"),
        ({"pitch_hz": 300.0, "energy_db": -14.0}, "emotion", "sad", "emotion_against_prosody"),
        ({}, "gender", "male", "speaker_drift"),
        ({}, "age", "elderly", "speaker_drift"),
        ({}, "environment", "outdoors", "scene_against_recording"),
        ({}, "background_sound", "music", "unheard_sound"),
        ({"syllables_per_second": 1.0}, "speed", "fast", "against_measurement"),
    ],
)
def test_a_conflict_is_caught_and_no_other_label_is_touched(middle, field, wrong, rule):
    states = five(**middle)
    is_raised = "pitch_hz" in middle
    again = {(2, field): label("angry")} if is_raised else {}
    predictions, reviews, batches = reviewed(states, {(2, field): label(wrong)}, again)

    assert objections(reviews) == [(field, rule)]
    ((request,),) = batches
    assert (request.segment_id, request.fields) == (states[2].segment_id, (field,))
    assert wrong in request.objections[field].reason
    assert not re.search(r"\brain\b|雨", repr(request))

    final = {(r.segment_id, r.field): r for r in reviews if r.is_final}
    changed = [p for p in predictions if final[p.segment_id, p.field].label != p.label]
    assert [(p.segment_id, p.field) for p in changed] == [(states[2].segment_id, field)]
    assert {review.verdict for review in final.values()} == {"accepted"}


@pytest.mark.parametrize(
    ("emotion", "event", "is_disputed"),
    [
        ("sad", "laugh", True),
        ("calm", "cry", True),
        ("happy", "laugh", False),
        ("sad", "cough", False),
    ],
)
def test_an_emotion_is_held_against_the_clips_vocal_events(emotion, event, is_disputed):
    first = {(2, "emotion"): label(emotion), (2, "paralinguistic"): label(event)}
    _, reviews, _ = reviewed(five(), first, {(2, "emotion"): Label.unknown("withdrawn")})
    assert objections(reviews) == [("emotion", "related_fields")] * is_disputed


@pytest.mark.parametrize(("age", "is_disputed"), [("adult", False), ("teen", True)])
def test_a_coarser_age_does_not_contradict_the_speakers_band(age, is_disputed):
    _, reviews, _ = reviewed(five(), {(2, "age"): label(age)})
    assert objections(reviews) == [("age", "speaker_drift")] * is_disputed


def test_words_that_contradict_the_measurement_are_disputed_even_with_the_right_class():
    first = {(2, "speed"): label("very_slow", value="语速很快")}
    _, reviews, _ = reviewed(five(syllables_per_second=1.0), first)
    assert objections(reviews) == [("speed", "against_measurement")]


def test_a_few_guesses_among_unknowns_settle_neither_the_gender_nor_the_pitch_scale():
    first = {(index, "gender"): Label.unknown("ambiguous") for index in (0, 2, 3, 4)}
    first[2, "pitch"] = label("very_low")
    _, reviews, ((request,),) = reviewed(five(pitch_hz=145.0), first)
    assert objections(reviews) == [("pitch", "against_measurement")]
    assert request.evidence.voice_type is None


def test_rain_that_is_spoken_of_and_also_heard_stands():
    rain = (SoundEvent("background", "weather", 10_000, 14_000, 0.9),)
    states = five(text="The rain never stops.", events=rain, snr_db=12.0)
    assert objections(reviewed(states, {(2, "background_sound"): label("weather")})[1]) == []


def test_a_change_of_scene_that_lasts_stands():
    first = {(index, "environment"): label("outdoors") for index in (8, 9)}
    assert objections(reviewed([state(index) for index in range(10)], first)[1]) == []


def test_noisy_statistics_do_not_overrule_an_emotion():
    states = five(pitch_range_semitones=1.5, overlap_ratio=0.6)
    assert objections(reviewed(states, {(2, "emotion"): label("angry")})[1]) == []


def test_a_doubtful_emotion_against_both_neighbours_is_disputed():
    first = {(index, "emotion"): label("sad") for index in (1, 3)}
    first[2, "emotion"] = label("happy", confidence=0.5)
    assert objections(reviewed(five(), first)[1]) == [("emotion", "emotion_against_neighbours")]


def sounding(scores, **measures):
    """One speaker's segments, each with this much of `sad` in its emotion scores."""
    states = [state(index, **measures) for index in range(len(scores))]
    return [
        replace(each, prior=replace(each.prior, emotion_scores={"sad": sad, "angry": 1 - sad}))
        for each, sad in zip(states, scores, strict=True)
    ]


@pytest.mark.parametrize(
    ("scores", "rules"),
    [
        ((0.4, 0.55, 0.4), ["emotion_of_the_voice"]),
        ((0.1, 0.55, 0.1), []),
        ((0.8, 0.8, 0.8), []),
        ((0.4, 0.55), []),
    ],
)
def test_a_doubtful_emotion_that_the_voice_always_has_is_disputed(scores, rules):
    first = {(1, "emotion"): label("sad", confidence=scores[1])}
    _, reviews, _ = reviewed(sounding(scores), first)
    assert [rule for _, rule in objections(reviews)] == rules


def test_an_anger_that_the_emotion_model_hears_stands_in_a_flat_voice():
    states = sounding((0.1, 0.1, 0.1), pitch_range_semitones=1.5)
    assert objections(reviewed(states, {(1, "emotion"): label("angry")})[1]) == []


def test_a_gender_that_a_speakers_whole_pitch_belies_stays_disputed():
    _, reviews, _ = reviewed([state(index, pitch_hz=110.0) for index in range(3)], {})
    assert objections(r for r in reviews if r.is_final) == [("gender", "related_fields")] * 3


def test_without_context_review_has_no_history_to_hold_against_a_label():
    _, reviews, _ = reviewed(five(), {(2, "gender"): label("male")}, use_context=False)
    assert objections(reviews) == []


def test_a_labeler_that_insists_is_asked_max_rounds_times_and_stays_disputed():
    wrong = {(2, "gender"): label("male")}
    _, reviews, batches = reviewed(five(), wrong, wrong, max_rounds=3)
    assert len(batches) == 3
    disputed = [(r.round, r.is_final) for r in reviews if r.verdict == "disputed"]
    assert disputed == [(0, False), (1, False), (2, False), (3, True)]


def test_zero_rounds_turns_review_off():
    _, reviews, batches = reviewed(five(), {(2, "gender"): label("male")}, max_rounds=0)
    assert batches == []
    assert {(review.verdict, review.is_final) for review in reviews} == {("unreviewed", True)}


def test_a_model_reviewer_judges_only_the_claims_that_the_rules_pass():
    class Fussy:
        asked = []

        def review(self, cases):
            self.asked.append([case.fields for case in cases])
            return [{"rhythm": Verdict("too smooth", "model")} for _ in cases]

    _, reviews, _ = reviewed(five(), {(2, "gender"): label("male")}, None, 1, Fussy())
    assert not {"gender", "texture"} & set(Fussy.asked[0][2])
    assert Counter(objections(reviews)) == {("rhythm", "model"): 10, ("gender", "speaker_drift"): 1}


def scripts():
    entry = st.sampled_from(OBSERVED_FIELDS).flatmap(
        lambda name: st.tuples(
            st.tuples(st.integers(0, 4), st.just(name)),
            st.sampled_from(FIELDS[name].classes).map(label),
        )
    )
    return st.lists(entry, max_size=25).map(dict)


@settings(derandomize=True, deadline=None, max_examples=60)
@given(scripts(), scripts(), st.integers(1, 3))
def test_whatever_the_labeler_says_the_loop_ends_and_accepted_labels_stand(first, again, rounds):
    predictions, reviews, _ = reviewed(five(), first, again, rounds)
    for prediction in predictions:
        key = (prediction.segment_id, prediction.field)
        *earlier, last = [r for r in reviews if (r.segment_id, r.field) == key]
        assert last.is_final and last.round == len(earlier) <= rounds
        assert all(r.verdict == "disputed" and not r.is_final for r in earlier)
        assert last.verdict == "accepted" or last.round == rounds
        assert [*earlier, last][0].label == prediction.label
