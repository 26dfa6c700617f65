import pytest

from sa_pipeline.schema.contracts import RecordingScene
from sa_pipeline.schema.labels import Label
from sa_pipeline.schema.priors import Acoustics, SoundEvent
from sa_pipeline.stages.predictions.cpu_labeler import scene
from sa_pipeline.stages.predictions.evidence import Evidence, LabelRequest, Objection


def ask(field, *, refused=None, weak=(), **evidence):
    objections = {}
    if refused:
        label = Label(refused, (refused,), None, "")
        objections[field] = Objection(label, "rule", "why", "follow_audio", (refused,))
    request = LabelRequest(
        segment_id="s",
        fields=(field,),
        scope="segment",
        evidence=Evidence(**evidence),
        priority=(),
        weak_evidence=weak,
        spoken_language="zh",
        label_language="zh",
        objections=objections,
    )
    return getattr(scene, field)(request)


def event(kind, name, score):
    return SoundEvent(kind, name, 0, 500, score)


NOTICED = (event("background", "unidentified", 0.95),)
QUIET = Acoustics(snr_db=40)
SOUNDS = (
    event("background", "water", 0.6),
    event("background", "music", 0.9),
    event("scene", "outdoors", 0.8),
)


@pytest.mark.parametrize(
    ("events", "snr_db", "classes"),
    [
        (None, 40, ()),
        (None, 20, None),
        (None, 0, ("other",)),
        ((), 40, ()),
        ((), 5, None),
        (NOTICED, 20, ("other",)),
        (NOTICED, 60, None),
        (NOTICED, None, None),
        ((event("background", "music", 0.2),), 40, None),
    ],
)
def test_without_a_name_the_level_and_the_detector_must_agree(events, snr_db, classes):
    label = ask("background_sound", acoustics=Acoustics(snr_db=snr_db), scene_events=events)
    assert (label.classes, label.confidence) == (classes, None)


def test_events_name_the_sounds_and_their_scores_are_no_confidence():
    labels = [
        ask("background_sound", scene_events=SOUNDS + NOTICED),
        ask("environment", scene_events=SOUNDS),
        ask("paralinguistic", vocal_events=(event("vocal", "laugh", 0.8),)),
        ask("paralinguistic", vocal_events=()),
    ]
    assert [label.value for label in labels] == ["音乐和水声", "户外", "笑声", "无"]
    assert {label.confidence for label in labels} == {None}


def test_a_class_that_review_refused_is_dropped():
    assert ask("background_sound", scene_events=SOUNDS, refused="music").classes == ("water",)


@pytest.mark.parametrize("unsure", [("unidentified", 0), ("unidentified", 0.9), ("laugh", 0.1)])
def test_an_unsure_vocal_event_forbids_none_and_is_no_class(unsure):
    events = (event("vocal", *unsure),)
    assert ask("paralinguistic", vocal_events=events).classes is None
    both = (*events, event("vocal", "cough", 0.8))
    assert ask("paralinguistic", vocal_events=both).classes == ("cough",)


def test_a_detector_that_is_weak_evidence_can_name_a_sound_but_rules_none_out():
    weak, laugh = ("vocal_events", "scene_events"), (event("vocal", "laugh", 0.8),)
    assert ask("paralinguistic", vocal_events=(), weak=weak).classes is None
    assert ask("paralinguistic", vocal_events=laugh, weak=weak).classes == ("laugh",)
    assert ask("background_sound", scene_events=(), acoustics=QUIET, weak=weak).classes is None


@pytest.mark.parametrize(
    ("room", "bandwidth_hz", "classes"),
    [
        ("dry_room", 7800, ("dry_room",)),
        ("dry_room", 4000, None),
        ("large_room", 4000, ("large_room",)),
    ],
)
def test_a_telephone_call_is_never_in_a_dry_room(room, bandwidth_hz, classes):
    events, acoustics = (event("scene", room, 1),), Acoustics(bandwidth_hz=bandwidth_hz)
    assert ask("environment", scene_events=events, acoustics=acoustics).classes == classes


def test_the_recordings_scene_vouches_for_a_faint_sound_but_adds_none():
    usual = RecordingScene(10, "outdoors", ("music", "unidentified"))
    faint = (event("background", "music", 0.2), *NOTICED)
    assert ask("background_sound", scene_events=faint).value is None
    assert ask("background_sound", scene_events=faint, recording_scene=usual).value == "音乐"
    for field in ("background_sound", "environment"):
        assert ask(field, scene_events=(), recording_scene=usual).value is None
