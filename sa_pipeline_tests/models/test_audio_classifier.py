import json
from types import SimpleNamespace

import numpy as np
import pytest
import soundfile
import torch
import transformers

from sa_pipeline.audio.clips import Audio, Clip
from sa_pipeline.config.files import read_config
from sa_pipeline.errors import ModelError, UsageError
from sa_pipeline.models import audio_classifier
from sa_pipeline.models.class_labels import CLASSES, LABELS_FILE, class_columns
from sa_pipeline_tests import fakes
from sa_pipeline_tests.models.in_process import (  # noqa: F401
    CPU,
    as_hub_model,
    noise,
    own_cache,
    settings,
)

pytestmark = [
    pytest.mark.usefixtures("own_cache"),
    pytest.mark.filterwarnings("ignore:At least one mel filter"),
]

SOUNDS = ["Speech", "Laughter", "Giggle", "Music", "Inside, small room", "Car"]
FEELINGS = ["neu", "hap", "ang", "sad"]
_LAYERS = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
SHAPES = {
    "audio-spectrogram-transformer": {**_LAYERS, "intermediate_size": 16, "time_stride": 64},
    "wav2vec2": {
        **_LAYERS,
        "intermediate_size": 16,
        "conv_dim": [8] * 7,
        "num_conv_pos_embeddings": 4,
        "num_conv_pos_embedding_groups": 2,
    },
    "whisper": {"d_model": 16, "encoder_layers": 1, "encoder_attention_heads": 2},
}
AST, WAV2VEC, WHISPER = SHAPES
EXTRACTORS = {AST: "AST", WAV2VEC: "Wav2Vec2", WHISPER: "Whisper"}


def write_model(folder, kind, labels, logits=None, rate=16_000, **config):
    """With `logits`, the model answers them whatever it hears."""
    torch.manual_seed(0)
    network = transformers.AutoModelForAudioClassification.from_config(
        transformers.AutoConfig.for_model(
            kind, id2label=dict(enumerate(labels)), **SHAPES[kind], **config
        )
    )
    if logits is not None:
        head = getattr(network.classifier, "dense", network.classifier)
        head.weight.data.zero_()
        head.bias.data = torch.tensor(logits, dtype=torch.float32)
    network.save_pretrained(folder)
    extractor = getattr(transformers, f"{EXTRACTORS[kind]}FeatureExtractor")
    extractor(sampling_rate=rate).save_pretrained(folder)
    return folder


def emotion(model, **options):
    return audio_classifier.load_emotion(settings("transformers", model, **options), CPU)


def events(model, **options):
    return audio_classifier.load_events(settings("transformers", model, **options), CPU)


def clip_of(tmp_path, samples, start=0, end=None):
    soundfile.write(tmp_path / "clip.wav", samples, 16_000, "FLOAT")
    audio = Audio.open(tmp_path / "clip.wav")
    return Clip(audio, start, end or audio.duration_ms)


@pytest.mark.parametrize("kind", SHAPES)
def test_emotion_scores_equal_those_of_the_transformers_pipeline(tmp_path, kind):
    folder = write_model(tmp_path / "model", kind, FEELINGS)
    theirs = transformers.pipeline("audio-classification", str(folder), device="cpu")(noise(1))
    names = dict(zip(FEELINGS, ["neutral", "happy", "angry", "sad"], strict=True))
    expected = {names[row["label"]]: row["score"] for row in theirs}
    assert emotion(folder).score_emotion(noise(1)) == pytest.approx(expected, abs=1e-6)


def test_labels_of_one_class_add_up_and_unknown_ones_count_for_none(tmp_path):
    labels = ["Happy", "excited", "生气", "难过/SAD", "sleepy"]
    prior = emotion(write_model(tmp_path / "model", WAV2VEC, labels, np.log([1, 2, 4, 5, 8])))
    expected = {"happy": 0.15, "angry": 0.2, "sad": 0.25}
    assert prior.score_emotion(noise(1)) == pytest.approx(expected)
    assert prior.check() == "4 of 5 labels give angry happy sad"


def test_emotion_abstains_on_silence_and_on_a_scrap(tmp_path):
    prior = emotion(write_model(tmp_path / "model", WAV2VEC, FEELINGS))
    for samples in (noise(0), noise(0.4), noise(25) * 0):
        assert prior.score_emotion(samples) is None


def test_emotion_hears_past_the_models_limit(tmp_path):
    prior = emotion(write_model(tmp_path / "model", AST, FEELINGS))
    samples = noise(19)
    other_ending = np.concatenate([samples[:-16_000], noise(1) / 1000])
    assert prior.score_emotion(samples) != prior.score_emotion(other_ending)


def test_audio_reaches_the_model_at_its_own_rate(tmp_path, monkeypatch):
    lengths, forward = [], transformers.Wav2Vec2ForSequenceClassification.forward

    def spy(self, input_values):
        lengths.append(input_values.shape[1])
        return forward(self, input_values)

    monkeypatch.setattr(transformers.Wav2Vec2ForSequenceClassification, "forward", spy)
    folder = write_model(tmp_path / "model", WAV2VEC, ["sad", "Music"], rate=8000)
    emotion(folder).score_emotion(noise(2))
    events(folder).detect(clip_of(tmp_path, noise(2)))
    assert lengths == [16_000, 16_000]


def test_events_have_three_kinds_and_speech_is_none_of_them(tmp_path):
    detector = events(write_model(tmp_path / "model", AST, SOUNDS, [9, 0, 2, 1, -1, -3]))
    found = detector.detect(clip_of(tmp_path, noise(14), 1500, 13_777))
    assert {(e.kind, e.name): round(e.score, 3) for e in found} == {
        ("vocal", "laugh"): 0.881,
        ("background", "music"): 0.731,
        ("scene", "small_room"): 0.269,
    }
    assert [(e.start_time, e.end_time) for e in found] == [(1500, 13_777)] * 3


@pytest.mark.parametrize("sounds_at", [[1.2], [12.0], [30.8], [4.0, 20.0]])
def test_an_event_is_timed_wherever_it_lies(tmp_path, sounds_at):
    def hears_any_sound(windows):
        return np.array([[float(window.any())] for window in windows])

    samples = np.zeros(31 * 16_000, np.float32)
    samples[[round(at * 16_000) for at in sounds_at]] = 0.5
    classifier = SimpleNamespace(
        sample_rate=16_000, columns={"vocal.cough": [0]}, classify=hears_any_sound
    )
    found = audio_classifier.SlidingDetector(classifier, 3, 0.5).detect(
        clip_of(tmp_path, samples, 1000)
    )
    for event, at in zip(found, sounds_at, strict=True):
        assert 1000 <= event.start_time <= at * 1000 <= event.end_time <= 31_000
        assert event.end_time - event.start_time <= 1500


@pytest.mark.parametrize("kind", SHAPES)
def test_a_clip_of_a_millisecond_or_past_the_end_is_no_error(tmp_path, kind):
    detector = events(write_model(tmp_path / "model", kind, ["Speech", "Music"], [0, 0]))
    (event,) = detector.detect(clip_of(tmp_path, noise(1), 500, 501))
    assert (event.start_time, event.end_time) == (500, 501)
    assert detector.detect(clip_of(tmp_path, noise(1), 2000, 3000)) == []


def test_a_window_never_exceeds_what_the_model_hears(tmp_path):
    with pytest.raises(UsageError, match=r"at most 10\.24 seconds"):
        events(write_model(tmp_path / "model", AST, SOUNDS), window_seconds=11)


@pytest.mark.parametrize(
    ("labels", "rules_out"),
    [(["Music", "x"], False), (["Cough", "x"], False), (["Cough", "Laughter"], True)],
)
def test_none_needs_a_model_that_knows_laughs_and_coughs(tmp_path, labels, rules_out):
    detector = events(write_model(tmp_path / "model", WAV2VEC, labels))
    assert detector.rules_out_vocal_events is rules_out


def test_a_single_label_model_gets_a_softmax(tmp_path):
    single = {"problem_type": "single_label_classification"}
    folder = write_model(tmp_path / "model", WAV2VEC, ["dog", "rain"], [5, 1], **single)
    clip = clip_of(tmp_path, noise(1))
    assert [event.name for event in events(folder).detect(clip)] == ["animal"]
    assert len(events(folder, activation="sigmoid").detect(clip)) == 2


def test_a_model_without_a_known_label_needs_the_users_own(tmp_path):
    folder = write_model(tmp_path / "model", WAV2VEC, ["LABEL_0", "LABEL_1"], np.log([1, 3]))
    for load in (emotion, events):
        with pytest.raises(ModelError, match=r"none of its labels \(LABEL_0; LABEL_1\)"):
            load(folder)
    prior = emotion(folder, labels={"LABEL_0": "sad", "label_1": "happy"})
    assert prior.score_emotion(noise(1)) == pytest.approx({"sad": 0.25, "happy": 0.75})


def test_own_labels_override_and_are_checked():
    own = {"Music": None, "Car": "scene.vehicle"}
    assert class_columns("events", "m", ["Music", "Car"], own) == {"scene.vehicle": [1]}
    with pytest.raises(UsageError, match="Did you mean 'music'"):
        class_columns("events", "m", SOUNDS, {"Musik": None})
    with pytest.raises(UsageError, match=r"Did you mean 'vocal\.laugh'"):
        class_columns("events", "m", SOUNDS, {"Speech": "laugh"})


@pytest.mark.parametrize("stage", CLASSES)
def test_each_shipped_label_has_one_real_class(stage):
    shipped = read_config(LABELS_FILE)[stage]
    labels = [label.casefold() for labels in shipped.values() for label in labels]
    assert set(shipped) <= set(CLASSES[stage])
    assert len(set(labels)) == len(labels)


def test_a_hub_model_loads_at_the_named_revision(tmp_path, as_hub_model):  # noqa: F811
    new = write_model(tmp_path / "new", WAV2VEC, ["happy", "x"])
    old = write_model(tmp_path / "old", WAV2VEC, ["sad", "x"])
    as_hub_model(new, "someone/feelings")
    as_hub_model(old, "someone/feelings", "v1", "1" * 40)
    assert list(emotion("someone/feelings").score_emotion(noise(1))) == ["happy"]
    assert list(emotion("someone/feelings@v1").score_emotion(noise(1))) == ["sad"]


def test_a_head_is_never_left_random(tmp_path):
    folder = write_model(tmp_path / "model", WAV2VEC, FEELINGS)
    transformers.AutoModel.from_pretrained(folder).save_pretrained(folder)
    with pytest.raises(ModelError, match=r"lacks 4 of the weights.*classifier\.bias"):
        emotion(folder)


def test_a_models_own_code_is_never_run(tmp_path):
    config = {"model_type": "mine", "auto_map": {"AutoConfig": "own.Config"}}
    (tmp_path / "config.json").write_text(json.dumps(config))
    (tmp_path / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    with pytest.raises(ModelError, match="needs code of its own"):
        emotion(tmp_path)
    assert not (tmp_path / "ran").exists()


def test_damaged_weights_give_no_scores(tmp_path):
    detector = events(write_model(tmp_path / "model", WAV2VEC, ["Music", "x"], [np.nan, 0]))
    with pytest.raises(ModelError, match="not numbers"):
        detector.check()


def test_both_priors_run_in_the_pipeline(tmp_path, cli, sql):
    feelings = write_model(tmp_path / "feelings", WAV2VEC, FEELINGS, np.log([1, 7, 1, 1]))
    sounds = write_model(tmp_path / "sounds", AST, ["Speech", "Music"], [9, 0])
    chosen = [
        f"--set={stage}.{key}={value}"
        for stage, folder in (("emotion", feelings), ("events", sounds))
        for key, value in (("backend", "transformers"), ("model", folder))
    ]
    cli("annotate", fakes.write_tone(tmp_path / "talk.wav"), *fakes.FLAGS, *chosen)
    assert sql(
        "select distinct emotion_scores.happy, emotion_scores.fearful,"
        " [event.name for event in sound_events] as sounds from priors"
    ) == [{"happy": 0.7, "fearful": None, "sounds": ["music", "unidentified"]}]
