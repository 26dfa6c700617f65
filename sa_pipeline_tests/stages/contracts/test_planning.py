from dataclasses import replace

import pytest

from sa_pipeline.config.profile import PlanningSettings
from sa_pipeline.schema.fields import FIELDS, OBSERVED_FIELDS
from sa_pipeline.schema.priors import Acoustics
from sa_pipeline.stages.contracts.keywords import recurring_keywords
from sa_pipeline.stages.contracts.planning import CONTEXT, PRIORS, write_contracts
from sa_pipeline_tests.states import planned, state


def middle_contracts(**changes):
    return planned([state(0), state(1, **changes), state(2)])[1].contracts


def test_every_field_has_a_contract_and_no_observed_field_sees_the_transcript():
    contracts = middle_contracts()
    assert contracts.keys() == FIELDS.keys()
    for name in OBSERVED_FIELDS:
        assert not {"transcript", "recording_summary"} & set(contracts[name].evidence)
        assert contracts[name].notes == ()


def test_a_half_second_clip_leans_on_the_speakers_history():
    assert middle_contracts()["gender"].evidence[:2] == ("clip", "speaker_history")
    short = middle_contracts(ms=500)["gender"]
    assert short.evidence[:2] == ("speaker_history", "clip")
    assert short.notes == ("the clip is only 500 ms long",)
    assert len(short.speaker_history.anchor_ids) == 2  # the short clip is no anchor


def test_noise_and_overlap_demote_the_statistics():
    assert middle_contracts()["pitch"].evidence[0] == "statistics"
    for trouble in ({"snr_db": 3.0}, {"overlap_ratio": 0.5}):
        contracts = middle_contracts(**trouble)
        assert contracts["pitch"].evidence[0] != "statistics"
        assert contracts["pitch"].weak_evidence[0] == "statistics"
        assert "acoustics" not in contracts["environment"].weak_evidence


def test_a_lone_segment_gets_neither_history_nor_neighbours():
    contracts = planned([state(0, "A"), state(20, "B")])[0].contracts
    assert contracts["gender"].evidence == ("clip",)
    assert contracts["gender"].speaker_history is None
    assert contracts["emotion"].neighbours is None
    assert [each.position for each in contracts["contextual_inference"].neighbours] == ["next"]


def test_the_ablations_remove_their_evidence_from_every_contract():
    states = [state(index) for index in range(3)]
    for setting, kinds in (("use_context", CONTEXT), ("use_priors", PRIORS)):
        contracts = write_contracts(states, PlanningSettings(**{setting: False}))
        assert not {kind for each in contracts for kind in each.evidence} & set(kinds)


def test_without_priors_none_comes_in_through_the_context():
    contracts = planned([state(index) for index in range(3)], use_priors=False)[1].contracts
    assert {each.likely_emotion for each in contracts["emotion"].neighbours} == {None}
    assert contracts["environment"].recording_scene.snr_db is None


def test_the_kept_context_is_bounded_however_long_the_recording():
    states = [state(index, "AB"[index % 2], text="word " * 500) for index in range(400)]
    contracts = planned(states)[200].contracts
    assert len(contracts["gender"].speaker_history.anchor_ids) == 5
    assert [len(each.text) for each in contracts["emotion"].neighbours] == [200, 200]
    summary = contracts["contextual_inference"].recording_summary
    assert (summary.form, summary.speaker_count, summary.main_speaker_id) == ("dialogue", 2, None)


@pytest.mark.parametrize(
    ("cutoff_hz", "count", "is_admitted"), [(4000, 2, False), (4000, 3, True), (8000, 2, True)]
)
def test_emotion_on_a_telephone_line_needs_the_speakers_baseline(cutoff_hz, count, is_admitted):
    states = [
        replace(each, prior=replace(each.prior, acoustics=Acoustics(cutoff_hz=cutoff_hz)))
        for each in map(state, range(count))
    ]
    assert ("emotion_prior" in planned(states)[0].contracts["emotion"].evidence) == is_admitted


def test_a_second_voice_makes_the_detected_sounds_weak_evidence():
    plain, overlapped = planned([state(0), state(1, overlap_ratio=0.05)])
    assert "vocal_events" not in plain.contracts["paralinguistic"].weak_evidence
    assert "vocal_events" in overlapped.contracts["paralinguistic"].weak_evidence


def test_keywords_are_nouns_that_recur():
    english = ["The budget is late.", "We really cut the budget.", "Really, what budget? Really."]
    assert recurring_keywords(english, 3) == ("budget",)
    chinese = ["这块电池很耐用。", "我们已经换了电池。", "电池已经满了，已经够了。"]
    assert recurring_keywords(chinese, 3) == ("电池",)
    assert recurring_keywords(english[:2], 3) == ()


def test_a_segment_without_words_is_neither_history_nor_neighbour():
    unheard = {"text": "", "pitch_hz": 90.0, "overlap_ratio": 1.0}
    states = [state(0, "A"), state(1, "B", **unheard), state(2, "B"), state(3, "B", **unheard)]
    contracts = planned(states)[2].contracts
    history = contracts["gender"].speaker_history
    assert (history.anchor_ids, history.pitch_hz) == ((states[2].segment_id,), 205.0)
    neighbours = contracts["contextual_inference"].neighbours
    assert [each.segment_id for each in neighbours] == [states[0].segment_id]
