"""DNSMOS P.835, whose weights ship in Microsoft's package `speechmos`."""

from functools import cache
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np

from sa_pipeline.audio.clips import MODEL_RATE, Clip, Samples
from sa_pipeline.models.onnx_session import open_session
from sa_pipeline.models.package_files import package_file

MIN_CLIP_MS = 1000
WORKING_DBFS = -26
"""The scores move with the level, so each clip is heard at this one."""
_SILENCE_DBFS = -80
_WINDOW_MS = 9010
_HOP = 160
_SEAM = int(0.3 * MODEL_RATE)
_FEWEST_SAMPLES = 3 * MODEL_RATE
_POLYNOMIALS = (
    (-0.08397278, 1.22083953, 0.0052439),
    (-0.13166888, 1.60915514, -0.39604546),
    (-0.06766283, 1.11546468, 0.04602535),
)
"""The makers' fit of each output to listeners' ratings."""


class Scores(NamedTuple):
    """From 1, bad, to 5."""

    signal: float
    background: float
    overall: float


def score_quality(clip: Clip, threads: int = 1) -> Scores | None:
    """The mean over pieces as long as those it was trained on. None if short or silent."""
    if clip.duration_ms < MIN_CLIP_MS:
        return None
    count = max(1, round(clip.duration_ms / _WINDOW_MS))
    times = np.linspace(clip.start_time, clip.end_time, count + 1).astype(int).tolist()
    found = []
    for start, end in pairwise(times):
        samples = clip.audio.read(start, end)
        level = float(samples.std()) if len(samples) else 0
        if level > 10 ** (_SILENCE_DBFS / 20):
            gain = 10 ** (WORKING_DBFS / 20) / level
            found.append(rate_samples(_repeated(samples - samples.mean()) * gain, threads))
    return Scores(*np.mean(found, axis=0).clip(1, 5).tolist()) if found else None


def rate_samples(samples: Samples, threads: int = 1) -> Scores:
    whole_hops = samples[None, : len(samples) // _HOP * _HOP].astype(np.float32)
    (raw,) = _session(threads).run(None, {"input_1": whole_hops})[0]
    return Scores(*(float(np.polyval(fit, x)) for fit, x in zip(_POLYNOMIALS, raw, strict=True)))


def _repeated(samples: Samples) -> Samples:
    """The makers repeat a clip to fill 9 s, of which all but the first seam adds little."""
    if len(samples) * 1000 >= _WINDOW_MS * MODEL_RATE:
        return samples
    return np.resize(samples, max(len(samples) + _SEAM, _FEWEST_SAMPLES))


@cache
def _session(threads: int) -> Any:
    """The network ends in a maximum over time, so only its framing ties it to 9.01 s."""
    import onnx

    path = package_file("speechmos", "dnsmos_models/sig_bak_ovr.onnx")
    model = onnx.load(path)
    model.graph.input[0].type.tensor_type.shape.dim[1].dim_param = "samples"
    framing = {
        "shape_tensor": (1, -1, _HOP),
        "shape_tensor1": (1, -1, _HOP),
        "input_1:01_cropping_end": (1, -_HOP),
    }
    for tensor in model.graph.initializer:
        if values := framing.get(tensor.name):
            tensor.CopyFrom(onnx.numpy_helper.from_array(np.array(values, np.int64), tensor.name))
    with TemporaryDirectory() as folder:
        onnx.save(model, freed := Path(folder, path.name))
        return open_session(freed, threads)
