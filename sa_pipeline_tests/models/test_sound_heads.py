from types import SimpleNamespace

import numpy as np
import pytest
import soundfile
from tokenizers import Tokenizer

from sa_pipeline.audio.clips import MODEL_RATE, Audio, Clip
from sa_pipeline.models import heads, hub, sound_heads
from sa_pipeline.models.runtime import Runtime
from sa_pipeline.models.whisper_captions import CAPTIONS
from sa_pipeline.schema.fields import BACKGROUND_SOUNDS, ENVIRONMENTS
from sa_pipeline_tests import fakes
from sa_pipeline_tests.shared import CORPUS, SAMPLE, TINY_WHISPER, needs_corpus
from training import augment, mixtures, synthetic
from training.corpus import read_rows

WINDOW = SimpleNamespace(start=MODEL_RATE, stop=3 * MODEL_RATE)
SPEECH, COUGH = [0, 0, 1], [0.9, 0, 0.1]


@pytest.fixture(scope="module")
def sentence():
    return Audio.open(SAMPLE).read(600, 3600)


@pytest.fixture
def detect(tmp_path):
    def run(samples, lead_ms=0):
        path = tmp_path / "clip.wav"
        soundfile.write(path, np.pad(samples, (lead_ms * 16, 0)), MODEL_RATE, "FLOAT")
        audio = Audio.open(path)
        return heads.shared_heads(Runtime()).detect(Clip(audio, lead_ms, audio.duration_ms))

    return run


def names(events):
    return {event.name for event in events}


def with_music(speech):
    return augment.mix(speech, synthetic.music(len(speech), np.random.default_rng(0)), 10)


def test_only_classes_of_the_fields_are_named():
    fitted = sound_heads.shipped_heads()
    assert set(sound_heads.KIND_FROM) <= set(fitted["kind"].classes) & set(BACKGROUND_SOUNDS)
    assert set(sound_heads.ROOM_FROM) <= set(fitted["room"].classes) & set(ENVIRONMENTS)


def test_clean_speech_has_no_sound(detect, sentence):
    assert names(detect(sentence)) == {"dry_room"}


def test_noise_is_noticed_but_not_named_and_tells_nothing_of_the_room(detect, sentence):
    noise = synthetic.noise(len(sentence), np.random.default_rng(0))
    assert names(detect(augment.mix(sentence, noise, 10))) == {"unidentified"}


def test_a_long_echo_is_no_background_and_no_dry_room(detect, sentence):
    response = synthetic.room(2.2, -4, np.random.default_rng(0))
    assert names(detect(synthetic.reverberate(sentence, response))) <= {"large_room"}


@pytest.mark.parametrize(("large", "found"), [(0.9, {"large_room"}), (0.6, set())])
def test_a_room_is_named_only_if_it_is_sure(large, found):
    quiet, rooms = {"background": 0.1, "quiet": 0.9}, {"large_room": large, "small_room": 1 - large}
    assert names(sound_heads.scene_events(quiet, {"other": 1}, rooms, WINDOW)) == found


def test_music_across_windows_is_one_event_timed_from_the_recordings_start(detect, sentence):
    found = detect(with_music(np.tile(sentence, 3)), lead_ms=5000)
    (music,) = [event for event in found if event.kind == "background"]
    assert music.name == "music"
    assert 5000 <= music.start_time < 5300 and 13_700 < music.end_time <= 14_000


@pytest.mark.parametrize("length", [0, 3, 700, MODEL_RATE])
def test_silence_has_no_events(detect, length):
    assert detect(np.zeros(length, np.float32), lead_ms=100) == []


def test_a_short_clip_says_nothing_of_the_scene_and_rules_out_no_laugh(detect, sentence):
    found = detect(with_music(sentence)[8000:16_000])
    assert {(event.kind, event.name) for event in found} == {("vocal", "unidentified")}


def test_the_captions_tokens_spell_them():
    tokenizer = Tokenizer.from_file(str(hub.model_file(TINY_WHISPER, "tokenizer.json")))
    for spellings in CAPTIONS.values():
        assert [tokenizer.decode(list(ids)) for ids in spellings.values()] == list(spellings)


@pytest.mark.parametrize(
    ("kinds", "name"),
    [
        ({"music": 0.95, "water": 0.05}, "music"),
        ({"music": 0.4, "water": 0.3, "other": 0.3}, "unidentified"),
        ({"music": 0.01, "water": 0.99}, "unidentified"),
        ({"music": 0.01, "voices": 0.99}, "unidentified"),
    ],
)
def test_a_kind_is_named_only_if_it_is_sure_and_was_validated(kinds, name):
    noticed = {"background": 0.99, "quiet": 0.01}
    (event,) = sound_heads.scene_events(noticed, kinds, {"dry_room": 1}, WINDOW)
    assert (event.name, event.start_time, event.end_time) == (name, 1000, 3000)


def vocal_events(blocks, laugh, cough, throat_clear=0):
    """Also the spans that were captioned."""
    asked = []

    def caption(start, stop):
        asked.append((start // 16, stop // 16))
        return {"laugh": laugh, "cough": cough, "throat_clear": throat_clear}

    found = sound_heads.vocal_events(
        ("cough", "other", "speech"), np.array(blocks), WINDOW, caption
    )
    return list(found), asked


@pytest.mark.parametrize(
    ("sound", "captions", "name", "score"),
    [
        (COUGH, (0.1, 0.4, 0.05), "cough", 0.9),
        (COUGH, (0.1, 0.4, 0.2), "unidentified", 0),
        (COUGH, (0.36, 0.06), "unidentified", 0),
        (COUGH, (0.2, 0.005), "unidentified", 0),
        (COUGH, (0.6, 0.001), "laugh", 0.6),
        (COUGH, (0, 0), "unidentified", 0),
        ([0.45, 0.45, 0.1], (0.01, 0.8), "unidentified", 0),
        ([0, 0.9, 0.1], (0.6, 0.001), "laugh", 0.6),
        ([0, 0.9, 0.1], (0.1, 0.00001), "unidentified", 0),
        ([0, 0.5, 0.5], (0.9, 0), "unidentified", 0),
    ],
)
def test_a_vocal_event_is_named_only_if_its_caption_agrees(sound, captions, name, score):
    (event,), _ = vocal_events([SPEECH] * 5 + [sound] * 4 + [SPEECH] * 11, *captions)
    assert (event.name, event.start_time, event.end_time) == (name, 1500, 1900)
    assert event.score == pytest.approx(score)


def test_close_bursts_are_captioned_as_one_sound():
    burst = [COUGH] * 3 + [SPEECH] * 3
    (event,), asked = vocal_events([SPEECH] * 2 + burst * 3, 0.6, 0)
    assert (event.start_time, event.end_time, asked) == (1200, 2700, [(1100, 2800)])


def test_captions_are_paid_for_on_the_longest_stretches_alone():
    assert vocal_events([SPEECH] * 20, 1, 0) == ([], [])
    gap = [SPEECH] * 4
    events, asked = vocal_events([COUGH] * 4 + gap + [COUGH] * 3 + gap + [COUGH] * 5, 0, 1)
    assert len(asked) == 2
    assert {event.start_time: event.name for event in events} == {
        1000: "cough",
        1800: "unidentified",
        2500: "cough",
    }


@needs_corpus
def test_laughs_are_never_coughs_and_some_are_named(detect, sentence):
    laughs = [row for row in read_rows(CORPUS / "attributes", "test") if row.sound == "laugh"]
    found = []
    for row in laughs[::9]:
        laugh = mixtures.loudest_part(row.samples(), 1.2)
        samples, _ = mixtures.splice(sentence[:24_000], laugh, "", 0, np.random.default_rng(0))
        found.append(names(event for event in detect(samples) if event.kind == "vocal"))
    assert all(heard and "cough" not in heard for heard in found)
    assert sum("laugh" in heard for heard in found) >= 3


@pytest.mark.parametrize("sound", ["knock", "beep"])
def test_a_background_that_comes_and_goes_is_noticed(detect, sentence, sound):
    time = np.arange(len(sentence)) / MODEL_RATE % 0.3
    knocks = np.random.default_rng(0).normal(size=len(time)) * np.exp(-time / 0.05)
    beeps = np.sin(2 * np.pi * 2000 * time) * (time < 0.15)
    found = detect(augment.mix(sentence, {"knock": knocks, "beep": beeps}[sound], 10))
    assert names(event for event in found if event.kind == "background") == {"unidentified"}


@needs_corpus
def test_coughs_are_found_where_they_were_put(detect, sentence):
    rows = read_rows(CORPUS / "attributes", "train")
    hits = 0
    for row in [row for row in rows if row.sound == "cough"][:6]:
        cough = mixtures.loudest_part(row.samples(), 1)
        samples, truth = mixtures.splice(sentence, cough, "cough", 0, np.random.default_rng(hits))
        start, end = truth.splice_start / 16, (truth.splice_start + len(cough)) / 16
        found = [event for event in detect(samples) if event.name == "cough"]
        assert all(start - 250 < each.start_time < each.end_time < end + 400 for each in found)
        hits += bool(found)
    assert hits >= 3


def test_music_reaches_the_label_and_the_flag(tmp_path, sentence, cli, sql):
    soundfile.write(tmp_path / "talk.wav", with_music(sentence), MODEL_RATE)
    (tmp_path / "turns.json").write_text(
        '[{"speaker_id": "a", "start_time": 0, "end_time": 3000, "language": "en", "text": "Hi"}]'
    )
    real = ("--set=events.backend=heads", "--set=labeling.backend=measured")
    cli(
        "annotate",
        tmp_path / "talk.wav",
        "--timeline",
        tmp_path / "turns.json",
        *fakes.FLAGS,
        *real,
    )
    assert sql(
        "select classes.background_sound as sounds, 'music' in flags as flagged from annotations"
    ) == [{"sounds": ["music"], "flagged": True}]
