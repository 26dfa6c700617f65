"""The ONNX backends, on small generated files."""

import numpy as np
import onnx
import onnx.parser
import pytest
from transformers import audio_utils

from sa_pipeline.config.loading import Choice
from sa_pipeline.config.profile import StageSettings
from sa_pipeline.engine.runner import Engine
from sa_pipeline.errors import ModelError
from sa_pipeline.models import onnx_embedder, segmentation
from sa_pipeline.models.calibration import calibration_for, calibration_of
from sa_pipeline.models.runtime import Runtime
from sa_pipeline.operations import diagnosis

NOISE = np.random.default_rng(0).normal(0, 0.1, 16_000).astype(np.float32)


def model_at(path, name="feature", pooling="ReduceMax", **metadata):
    model = onnx.parser.parse_model(
        f"""<ir_version: 8, opset_import: ["": 13]>
        pool (float[B, T, 80] {name}) => (float[B, 80] vector) {{
            vector = {pooling} <axes = [1], keepdims = 0> ({name})
        }}"""
    )
    onnx.helper.set_model_props(model, metadata)
    path.parent.mkdir(exist_ok=True)
    onnx.save(model, path)
    return path


def settings(model, **options):
    return StageSettings(backend="onnx", model=str(model), options=options)


def embedder(model, **options):
    return onnx_embedder.load(settings(model, **options), Runtime())


def filter_bank(samples, window):
    """Kaldi's, by another implementation."""
    filters = audio_utils.mel_filter_bank(
        257, 80, 20, 8000, 16_000, mel_scale="kaldi", triangularize_in_mel_space=True
    )
    frames = audio_utils.spectrogram(
        samples,
        audio_utils.window_function(400, window, periodic=False),
        frame_length=400,
        hop_length=160,
        fft_length=512,
        power=2,
        center=False,
        preemphasis=0.97,
        mel_filters=filters,
        mel_floor=np.finfo(np.float32).eps,
        log_mel="log",
        remove_dc_offset=True,
    ).T
    return frames - frames.mean(axis=0)


@pytest.mark.parametrize(
    ("name", "metadata", "options", "scale", "window"),
    [
        ("feats", {}, {}, 32_768, "hamming"),
        ("feature", {}, {}, 1, "povey"),
        ("x", {"framework": "3d-speaker"}, {}, 1, "povey"),
        ("x", {"framework": "wespeaker", "sample_rate": "16000"}, {}, 32_768, "hamming"),
        ("feature", {}, {"toolkit": "wespeaker"}, 32_768, "hamming"),
    ],
)
def test_each_toolkit_gets_its_own_features(tmp_path, name, metadata, options, scale, window):
    # Only silence shows the scale, since the mean is taken away.
    clip = np.pad(NOISE, (0, 2000))
    [vector] = embedder(model_at(tmp_path / "a.onnx", name, **metadata), **options).embed([clip])
    expected = filter_bank(clip * scale, window).max(axis=0)
    assert vector == pytest.approx(expected / np.linalg.norm(expected), abs=1e-4)


def test_any_clip_gets_a_vector_and_the_calibration_is_the_backends(tmp_path):
    model = embedder(model_at(tmp_path / "a.onnx"))
    vectors = model.embed([NOISE[:100], NOISE, NOISE[:0], NOISE * 0])
    assert np.isfinite(vectors).all()
    assert np.linalg.norm(vectors[:2], axis=1) == pytest.approx(1)
    assert calibration_of(model) == calibration_for("onnx") != calibration_for("ge2e")


@pytest.mark.parametrize("name", ["campplus.onnx", "onnx/model.onnx"])
def test_a_folder_is_known_by_its_model(tmp_path, name):
    revisions = []
    for pooling in ("ReduceMax", "ReduceMin"):
        model_at(tmp_path / name, pooling=pooling)
        assert embedder(tmp_path).embed([NOISE]).shape == (1, 80)
        revisions.append(onnx_embedder.revisions(settings(tmp_path)))
    assert revisions[0] != revisions[1]


def test_a_wrong_file_is_named(tmp_path):
    (tmp_path / "page.onnx").write_text("<html>")
    model_at(tmp_path / "nemo.onnx", "audio_signal", framework="nemo")
    for name, cause in {
        "page.onnx": "page.onnx is not an ONNX model",
        "lost.onnx": "lost.onnx': there is no such file",
        "nemo.onnx": "nemo.onnx does not say .* embedding.options.toolkit",
        "": "several ONNX files",
    }.items():
        with pytest.raises(ModelError, match=cause):
            embedder(tmp_path / name)
    with pytest.raises(ModelError, match=r"nemo\.onnx is not a segmentation model"):
        segmentation.load(settings(tmp_path / "nemo.onnx"), Runtime())


def test_doctor_suggests_a_stronger_embedding_until_one_is_chosen(monkeypatch, home, tmp_path):
    monkeypatch.setattr(diagnosis, "SECTIONS", ("embedding",))

    def findings(*assignments):
        engine = Engine.for_choice(home, Choice().changed("cpu", assignments))
        return [each for each in diagnosis.diagnose(engine) if each.subject == "embedding"]

    assert "embedding.backend=onnx" in findings()[-1].detail
    chosen = findings("embedding.backend=onnx", f"embedding.model={model_at(tmp_path / 'a.onnx')}")
    assert [finding.status for finding in chosen] == ["ok"]
