from dataclasses import dataclass, replace

import pytest

from sa_pipeline.agents.cpu_labeler.labeler import CpuLabeler
from sa_pipeline.agents.evidence import Evidence, HeardVoice, LabelRequest, Objection
from sa_pipeline.agents.scales import pitch_class, speed_class
from sa_pipeline.config.prose import classes_named
from sa_pipeline.models.heads import Hearing
from sa_pipeline.schema.contracts import Neighbour, RecordingScene
from sa_pipeline.schema.fields import OBSERVED_FIELDS
from sa_pipeline.schema.labels import Label
from sa_pipeline.schema.priors import Acoustics, Pause, SoundEvent, Statistics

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
HISTORY_FIRST = ("speaker_history", "clip")


@dataclass(frozen=True)
class Voice:
    """Stands for a clip and for its samples: it says what the heads would hear."""

    female: float | None = None
    young: float = 0.9
    duration_ms: int = 4000

    def samples(self):
        return self


def listen(voice):
    if voice.female is None:
        return Hearing()
    return Hearing(
        gender={"female": voice.female, "male": 1 - voice.female},
        age={"young_adult": voice.young, "elderly": 1 - voice.young},
    )


def ask(field, *, objection=None, request=None, **evidence):
    base = LabelRequest(
        segment_id="s",
        fields=(field,),
        scope="segment",
        evidence=Evidence(**{"clip": Voice(), **evidence}),
        priority=("clip",),
        spoken_language="zh",
        label_language="zh",
        objections={field: objection} if objection else {},
    )
    return CpuLabeler(listen).label([replace(base, **request or {})])[0][field]


def measured(field, request=None, clip=None, **changes):
    statistics = replace(ORDINARY, **changes)
    clip = clip or Voice()
    return ask(field, request=request, clip=clip, statistics=statistics, voice_type="female")


def history(*voices):
    return tuple(HeardVoice(voice, {}) for voice in voices)


def objection(on_conflict, name):
    return Objection(Label(name, (name,), 0.9, ""), "rule", "why", on_conflict, (name,))


def event(kind, name, score):
    return SoundEvent(kind, name, 0, 500, score)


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


def test_confidence_falls_at_an_edge_and_weak_evidence_cannot_carry_it():
    weak = {"weak_evidence": ("statistics",)}
    assert measured("pitch").confidence > 0.99
    assert measured("pitch", pitch_hz=251).confidence == pytest.approx(0.55, abs=0.05)
    assert measured("pitch", weak).confidence == pytest.approx(0.8, abs=0.01)
    assert measured("pitch", weak, pitch_hz=251).value is None
    assert measured("texture", weak, harmonicity_db=0).value is None
    assert measured("pronunciation", weak, text_confidence=0.2).value is None


def test_too_little_speech_or_the_wrong_text_gives_null():
    for field in ("speed", "rhythm", "texture"):
        assert measured(field, clip=Voice(duration_ms=400)).value is None
    assert measured("speed", syllables_per_second=30).value is None
    assert measured("pitch", voiced_ratio=0.05).value is None


def test_history_is_averaged_not_multiplied():
    label = ask("gender", clip=Voice(0.84), speaker_history=history(Voice(0.85), Voice(0.86)))
    assert (label.value, label.confidence) == ("女声", 0.85)
    assert ask("gender", clip=Voice(0.57), speaker_history=history(Voice(0.58))).value is None


@pytest.mark.parametrize("own", [None, 0.02])
def test_a_short_clip_leans_on_its_speaker(own):
    label = ask(
        "gender",
        clip=Voice(own, duration_ms=500),
        speaker_history=history(Voice(0.99)),
        request={"priority": HISTORY_FIRST},
    )
    assert label.classes == ("female",)


@pytest.mark.parametrize("objected", [None, objection("follow_speaker", "male")])
def test_a_long_confident_clip_keeps_its_own_gender_and_age(objected):
    evidence = {"clip": Voice(0.02, young=0.1), "speaker_history": history(*[Voice(0.99)] * 5)}
    assert ask("gender", objection=objected, **evidence).classes == ("male",)
    assert ask("age", **evidence).classes == ("elderly",)
    overlapped = {"priority": HISTORY_FIRST}
    assert ask("gender", request=overlapped, **evidence).classes == ("female",)


def test_a_childs_gender_is_not_guessed(monkeypatch):
    heard = Hearing(gender={"female": 0.99, "male": 0.01}, age={"child": 0.7, "teen": 0.3})
    monkeypatch.setitem(globals(), "listen", lambda voice: heard)
    assert ask("gender").value is None
    assert ask("age").classes == ("child",)


def test_follow_speaker_gives_the_history_more_weight():
    evidence = {"clip": Voice(0.99, young=0.05), "speaker_history": history(Voice(0.99, 0.8))}
    assert ask("age", **evidence).classes == ("elderly",)
    revised = ask("age", objection=objection("follow_speaker", "elderly"), **evidence)
    assert revised.classes == ("young_adult",)


@pytest.mark.parametrize(
    ("language", "confidence", "value"),
    [("zh", None, "普通话"), ("de", 0.9, "德语"), ("en", 0.4, None), ("xx", 0.9, None)],
)
def test_accent_is_the_language_alone(language, confidence, value):
    request = {"spoken_language": language, "language_confidence": confidence}
    assert ask("accent", request=request).value == value


@pytest.mark.parametrize(
    ("prior", "value"),
    [
        ({"neutral": 0.9, "sad": 0.1, "other": None}, "平静（中等）"),
        ({"angry": 0.95, "neutral": 0.05}, "愤怒（较强）"),
        ({"sad": 0.75, "neutral": 0.25}, "悲伤（极弱）"),
        ({"sad": 0.3, "happy": 0.3, "neutral": 0.3}, None),
    ],
)
def test_emotion_and_its_intensity(prior, value):
    assert ask("emotion", emotion_prior=prior).value == value


def test_neighbours_never_supply_an_emotion():
    angry = (Neighbour("previous", "p", "a", True, 100, "", "angry"),)
    assert ask("emotion", neighbours=angry).value is None


def test_abstain_keeps_only_another_clear_class():
    refused = objection("abstain", "angry")
    assert ask("emotion", emotion_prior={"angry": 0.9}, objection=refused).value is None
    assert ask("emotion", emotion_prior={"sad": 0.6}, objection=refused).value is None
    assert ask("emotion", emotion_prior={"sad": 0.9}, objection=refused).classes == ("sad",)


@pytest.mark.parametrize(("snr_db", "classes"), [(40, ()), (20, None), (5, ("other",))])
def test_background_from_the_noise_level_alone(snr_db, classes):
    assert ask("background_sound", acoustics=Acoustics(snr_db=snr_db)).classes == classes


@pytest.mark.parametrize(("snr_db", "classes"), [(40, ()), (5, None)])
def test_the_noise_level_does_not_overrule_a_detector(snr_db, classes):
    acoustics = Acoustics(snr_db=snr_db)
    assert ask("background_sound", acoustics=acoustics, scene_events=()).classes == classes


def test_events_name_the_sounds_and_follow_audio_drops_the_refused():
    events = (
        event("background", "water", 0.6),
        event("background", "music", 0.9),
        event("scene", "outdoors", 0.8),
    )
    assert ask("background_sound", scene_events=events).value == "音乐和水声"
    assert ask("environment", scene_events=events).value == "户外"
    refused = objection("follow_audio", "music")
    assert ask("background_sound", scene_events=events, objection=refused).classes == ("water",)
    assert ask("paralinguistic", vocal_events=()).value == "无"
    assert ask("paralinguistic", vocal_events=(event("vocal", "laugh", 0.8),)).value == "笑声"
    assert ask("paralinguistic", vocal_events=(event("vocal", "laugh", 0.1),)).value is None


def test_an_unidentified_sound_forbids_none_and_is_no_class():
    unsure = event("vocal", "unidentified", 0)
    assert ask("paralinguistic", vocal_events=(unsure,)).classes is None
    both = (unsure, event("vocal", "cough", 0.8))
    assert ask("paralinguistic", vocal_events=both).classes == ("cough",)


def test_the_recordings_scene_vouches_for_a_faint_sound_but_adds_none():
    scene = RecordingScene(10, "outdoors", ("music",))
    faint = (event("background", "music", 0.2),)
    assert ask("background_sound", scene_events=faint).value is None
    assert ask("background_sound", scene_events=faint, recording_scene=scene).value == "音乐"
    for field in ("background_sound", "environment"):
        assert ask(field, scene_events=(), recording_scene=scene).value is None
