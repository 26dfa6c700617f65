"""Speaker embeddings from an ONNX file of WeSpeaker or 3D-Speaker, such as CAM++."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import kaldi_native_fbank
import numpy as np
from numpy.typing import NDArray

from sa_pipeline.audio.clips import MODEL_RATE, Samples, resample
from sa_pipeline.config.profile import StageSettings
from sa_pipeline.config.settings import Settings
from sa_pipeline.errors import ModelError
from sa_pipeline.models import hub
from sa_pipeline.models.adapter_setup import read_options
from sa_pipeline.models.calibration import MARGIN_TRAINED, Calibration
from sa_pipeline.models.onnx_session import open_session
from sa_pipeline.models.runtime import Runtime

HUB_FILE = "onnx/model.onnx"
MIN_SAMPLES = MODEL_RATE // 2
"""The networks pool over time in steps, and give nothing or NaN for too few frames."""


@dataclass(frozen=True)
class Toolkit:
    """How a toolkit computes the filter bank that its models were trained on."""

    input_name: str
    full_scale: int
    window: str


TOOLKITS = {
    "wespeaker": Toolkit("feats", 1 << 15, "hamming"),
    "3d-speaker": Toolkit("feature", 1, "povey"),
}


class Options(Settings):
    file: str | None = None
    """The model's file within a folder or a hub repository."""
    toolkit: Literal["wespeaker", "3d-speaker"] | None = None


@dataclass(frozen=True)
class OnnxEmbedder:
    session: Any
    toolkit: Toolkit
    sample_rate: int
    calibration: Calibration = MARGIN_TRAINED

    def embed(self, clips: Sequence[Samples]) -> NDArray[np.float32]:
        # One at a time: padding would enter the pooled statistics, and a CPU gains no speed.
        name = self.session.get_inputs()[0].name
        vectors = np.concatenate(
            [self.session.run(None, {name: self.features(clip)[np.newaxis]})[0] for clip in clips]
        )
        return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-9)

    def features(self, clip: Samples) -> Samples:
        samples = np.resize(clip, max(len(clip), MIN_SAMPLES))
        options = kaldi_native_fbank.FbankOptions()
        options.frame_opts.samp_freq = self.sample_rate
        options.frame_opts.window_type = self.toolkit.window
        options.frame_opts.dither = 0
        options.mel_opts.num_bins = self.session.get_inputs()[0].shape[2]
        bank = kaldi_native_fbank.OnlineFbank(options)
        scaled = resample(samples, MODEL_RATE, self.sample_rate) * self.toolkit.full_scale
        bank.accept_waveform(self.sample_rate, scaled.tolist())
        bank.input_finished()
        frames = np.array([bank.get_frame(index) for index in range(bank.num_frames_ready)])
        return frames - frames.mean(axis=0)


def revisions(settings: StageSettings) -> dict[str, str]:
    assert settings.model
    return {settings.model: hub.revision_of_file(settings.model, _file_name(settings))}


def load(settings: StageSettings, runtime: Runtime) -> OnnxEmbedder:
    assert settings.model
    path = hub.single_file(settings.model, _file_name(settings))
    session = open_session(path, runtime.threads)
    inputs, metadata = session.get_inputs(), session.get_modelmeta().custom_metadata_map
    shape = inputs[0].shape if len(inputs) == 1 else []
    if len(shape) != 3 or not isinstance(shape[2], int) or len(session.get_outputs()[0].shape) != 2:
        raise ModelError(
            f"{path} is not a speaker model of WeSpeaker or 3D-Speaker, "
            "which take frames of a filter bank and give one vector"
        )
    # sherpa-onnx's exports name the toolkit. The toolkits' own differ in their input's name.
    by_input = {toolkit.input_name: name for name, toolkit in TOOLKITS.items()}
    name = (
        read_options(Options, "embedding", settings).toolkit
        or metadata.get("framework")
        or by_input.get(inputs[0].name)
    )
    if name not in TOOLKITS:
        raise ModelError(
            f"{path} does not say that it is from {' or '.join(TOOLKITS)}, whose features differ. "
            "If it is, set embedding.options.toolkit"
        )
    return OnnxEmbedder(session, TOOLKITS[name], int(metadata.get("sample_rate", MODEL_RATE)))


def _file_name(settings: StageSettings) -> str:
    assert settings.model
    given, folder = read_options(Options, "embedding", settings).file, Path(settings.model)
    found = list(folder.glob("*.onnx")) if folder.is_dir() else []
    if len(found) > 1 and not given:
        raise ModelError(f"{folder} holds several ONNX files: name one as embedding.model")
    return given or (found[0].name if found else HUB_FILE)
