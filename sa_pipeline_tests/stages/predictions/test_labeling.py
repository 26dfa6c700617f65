from dataclasses import fields

import pytest

from sa_pipeline.errors import ModelError
from sa_pipeline.schema.fields import OBSERVED_FIELDS
from sa_pipeline.schema.priors import SoundEvent
from sa_pipeline_tests.states import ScriptedLabeler, label, labeling, state

EVENTS = (SoundEvent("vocal", "laugh", 0, 500, 0.9), SoundEvent("background", "music", 0, 9, 0.9))


def requests_for(states, **settings):
    labeler = ScriptedLabeler()
    agent = labeling(states, labeler, **settings)
    predictions = agent.predict()
    assert len(predictions) == len(states) * len(OBSERVED_FIELDS)
    return agent, labeler.batches


@pytest.mark.parametrize("settings", [{}, {"use_context": False}, {"use_priors": False}])
def test_a_request_holds_only_what_the_contract_of_each_of_its_fields_allows(settings):
    states = [state(i, "AB"[i % 2], ms=500 + 700 * i, events=EVENTS) for i in range(6)]
    agent, batches = requests_for(states, **settings)
    for request in (request for batch in batches for request in batch):
        shown = {f.name for f in fields(request.evidence) if getattr(request.evidence, f.name)}
        assert "clip" in shown
        for name in request.fields:
            assert shown <= set(agent.states[request.segment_id].contracts[name].evidence)


def test_the_words_and_the_laugh_never_reach_a_scene_request():
    _, batches = requests_for([state(i, text="It is pouring.", events=EVENTS) for i in range(3)])
    scene = [each for batch in batches for each in batch if "environment" in each.fields]
    assert len(scene) == 3
    assert "pouring" not in repr(scene)
    assert [event.name for event in scene[0].evidence.scene_events] == ["music"]


def test_history_takes_two_waves_however_many_segments_there_are():
    _, (first, second) = requests_for([state(index) for index in range(40)])
    assert sum("gender" in each.fields for each in first) == 5
    with_history = [each for each in second if "gender" in each.fields]
    assert len(with_history) == 40
    assert with_history[-1].evidence.speaker_history[0].labels["gender"].classes == ("female",)
    assert {each.evidence.voice_type for each in second if "pitch" in each.fields} == {"female"}


def test_an_answer_to_a_field_that_was_not_asked_is_dropped():
    class Eager(ScriptedLabeler):
        def label(self, requests):
            answers = super().label(requests)
            return [{"background_sound": label("water")} | answer for answer in answers]

    predictions = labeling([state(0)], Eager()).predict()
    assert [p.label.classes for p in predictions if p.field == "background_sound"] == [()]


def test_a_missing_answer_is_an_error():
    class Silent:
        def label(self, requests):
            return [{} for _ in requests]

    with pytest.raises(ModelError, match="no label for accent, age, gender"):
        labeling([state(0)], Silent()).predict()
