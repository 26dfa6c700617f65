"""The adapter, on a one-layer model in YAMNet's format."""

import hashlib
import json
import threading
import zipfile
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import flatbuffers
import numpy as np
import pytest
import soundfile
from ai_edge_litert import schema_py_generated as tflite

from sa_pipeline.audio.clips import Audio, Clip
from sa_pipeline.errors import ModelError
from sa_pipeline.models import yamnet
from sa_pipeline.models.sliding import Track
from sa_pipeline_tests import fakes
from sa_pipeline_tests.models.in_process import CPU, own_cache, settings  # noqa: F401

pytestmark = pytest.mark.usefixtures("own_cache")

LABELS = ("Speech", "Sigh", "Rain", "Inside, small room")


def write_model(path, labels=LABELS, window=yamnet.WINDOW):
    """A window's score is its mean: a sigh for a positive one, and rain for a negative one."""
    weight = np.outer([0, 4, -4, 4], np.full(window, 1 / window)).astype(np.float32)
    shapes = ([window], [4, window], [1, 4])
    layer = tflite.OperatorT(
        inputs=[0, 1, -1],
        outputs=[2],
        builtinOptionsType=tflite.BuiltinOptions.FullyConnectedOptions,
        builtinOptions=tflite.FullyConnectedOptionsT(tflite.ActivationFunctionType.RELU_N1_TO_1),
    )
    tensors = [
        tflite.TensorT(shape=shape, buffer=number % 2, name=str(number))
        for number, shape in enumerate(shapes)
    ]
    code = tflite.BuiltinOperator.FULLY_CONNECTED
    model = tflite.ModelT(
        version=3,
        operatorCodes=[tflite.OperatorCodeT(deprecatedBuiltinCode=code, builtinCode=code)],
        subgraphs=[tflite.SubGraphT(tensors=tensors, inputs=[0], outputs=[2], operators=[layer])],
        buffers=[tflite.BufferT(), tflite.BufferT(data=weight.ravel().view(np.uint8))],
    )
    builder = flatbuffers.Builder()
    builder.Finish(model.Pack(builder), b"TFL3")
    path.write_bytes(builder.Output())
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr(yamnet.LABELS_MEMBER, "\n".join(labels))
    return path


@pytest.fixture
def model(tmp_path):
    return write_model(tmp_path / "yamnet.tflite")


def write_steps(path, *steps, seconds=6):
    samples = np.zeros(seconds * 16_000, np.float32)
    for start, end, level in steps:
        samples[start * 16 : end * 16] = level
    soundfile.write(path, samples, 16_000, "FLOAT")
    return path


def detect(model, path, start=1000, end=6000):
    return yamnet.load(settings("yamnet", model), CPU).detect(Clip(Audio.open(path), start, end))


@pytest.mark.parametrize("level", [0.5, 0.005])
@pytest.mark.parametrize("at", [1000, 3100, 5700])
def test_a_sound_is_timed_wherever_it_lies_and_however_soft(model, tmp_path, at, level):
    (event,) = detect(model, write_steps(tmp_path / "a.wav", (at, at + 300, level)))
    assert (event.kind, event.name) == ("vocal", "sigh")
    assert max(at - 500, 1000) <= event.start_time <= at < at + 300 <= event.end_time
    assert event.end_time <= min(at + 800, 6000)


def test_a_background_must_last(model, tmp_path):
    assert detect(model, write_steps(tmp_path / "a.wav", (3000, 3150, -0.5))) == []
    (event,) = detect(model, write_steps(tmp_path / "b.wav", (0, 6000, -0.5)))
    assert (event.name, event.start_time, event.end_time) == ("weather", 1000, 6000)


@pytest.mark.parametrize("span", [(0, 900), (1000, 1001), (7000, 8000)])
def test_silence_a_scrap_and_a_clip_past_the_end_have_no_events(model, tmp_path, span):
    assert detect(model, write_steps(tmp_path / "a.wav", (1000, 2000, 0.5)), *span) == []


@pytest.mark.parametrize(
    ("scores", "names"),
    [
        ({"vocal.cough": 0.98, "vocal.throat_clear": 0.8}, ["cough"]),
        ({"vocal.cough": 0.85, "vocal.throat_clear": 0.8}, []),
        ({"vocal.cough": 0.75, "vocal.throat_clear": 0.8}, ["throat_clear"]),
        ({"vocal.cry": 0.6, "vocal.laugh": 0.5}, []),
        ({"vocal.laugh": 0.25}, []),
        ({"vocal.cough": 0.9, "background.animal": 0.8}, ["cough"]),
        ({"background.water": 0.9, "background.weather": 0.85}, ["unidentified"]),
    ],
)
def test_a_class_is_named_only_if_it_is_clear_of_its_rivals(scores, names):
    track = Track({name: np.full(2, score) for name, score in scores.items()}, [0, 250, 500])
    found = [*yamnet.vocal_events(track), *yamnet.background_events(track)]
    assert [event.name for event in found] == names


def test_another_file_is_refused_by_name(tmp_path):
    (tmp_path / "text").write_text("no model")
    for path, cause in [
        (tmp_path / "absent.tflite", "not a file"),
        (tmp_path / "text", "is not YAMNet"),
        (write_model(tmp_path / "short", window=100), "15600 samples"),
        (write_model(tmp_path / "few", LABELS[:2]), "does not score its labels"),
    ]:
        with pytest.raises(ModelError, match=cause):
            yamnet.load(settings("yamnet", path), CPU)


def test_the_download_is_checked_and_kept(model, monkeypatch):
    handler = partial(SimpleHTTPRequestHandler, directory=model.parent)
    with HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}/"
        for name, cause in (("absent", "set events.model"), (model.name, "its SHA-256 is not")):
            monkeypatch.setattr(yamnet, "URL", address + name)
            with pytest.raises(ModelError, match=cause):
                yamnet.load(settings("yamnet"), CPU)
        monkeypatch.setattr(yamnet, "SHA256", hashlib.sha256(model.read_bytes()).hexdigest())
        yamnet.load(settings("yamnet"), CPU)
        server.shutdown()
    assert yamnet.load(settings("yamnet"), CPU).labels == list(LABELS)


def test_doctor_checks_it_and_its_events_reach_the_labels(model, tmp_path, cli, sql):
    chosen = (*fakes.FLAGS, "--set=events.backend=yamnet", f"--set=events.model={model}")
    assert "background.weather vocal.sigh" in " ".join(cli("doctor", *chosen).stdout.split())
    turns = [{"start_time": at, "end_time": at + 2800, "text": "Hello."} for at in (0, 3000)]
    (tmp_path / "turns.json").write_text(json.dumps(turns))
    talk = write_steps(tmp_path / "talk.wav", (1000, 1400, 0.5))
    measured = "--set=labeling.backend=measured"
    cli("annotate", talk, "--timeline", tmp_path / "turns.json", *chosen, measured)
    rows = sql("select classes.paralinguistic as events from annotations order by start_time")
    assert rows == [{"events": ["sigh"]}, {"events": None}]


def test_a_label_can_be_ignored(model):
    detector = yamnet.load(settings("yamnet", model, labels={"Sigh": None}), CPU)
    assert detector.check() == "1 of 4 labels give background.weather"
