"""The first layers of Whisper's encoder, run on a clip as it is, without the 30 s of padding."""

import json
from collections.abc import Iterator

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.ndimage import uniform_filter1d
from torch.nn import functional

from sa_pipeline.audio.clips import MODEL_RATE, Samples
from sa_pipeline.models.hub import model_file
from sa_pipeline.models.whisper_layers import Layers
from sa_pipeline.models.windows import BLOCK_FRAMES, FRAME_SAMPLES, Window

_FFT_SAMPLES = 400
# Attention costs the square of the length, and the heads were fitted on single sentences.
_WINDOW_SAMPLES = 8 * MODEL_RATE
SPEECH_RMS = 0.07
_SILENCE_RMS = 3e-5
# Like a hiss some 45 dB under the speech: it hides how quiet the room or the codec was.
_MEL_FLOOR = 1e-6
_QUIET_SHARE = 0.25
_BAND_QUANTILES = (0.03, 0.15, 0.5, 0.9)


class WhisperEncoder:
    def __init__(self, model: str, depth: int, device: str) -> None:
        self.depth = depth
        self._device = device
        preprocessor = json.loads(model_file(model, "preprocessor_config.json").read_bytes())
        self._mel_filters = torch.tensor(preprocessor["mel_filters"], device=device)
        wanted = ("conv", "embed_positions", "layer_norm", *(f"layers.{n}." for n in range(depth)))
        self.layers = Layers(model, "encoder", wanted, device)

    def log_mel(self, samples: Samples, floor: float = 0.0) -> torch.Tensor:
        """Whisper's input, as (band, 10 ms frame)."""
        signal = torch.tensor(samples, device=self._device)
        window = torch.hann_window(_FFT_SAMPLES, device=self._device)
        spectrum = torch.stft(
            signal, _FFT_SAMPLES, FRAME_SAMPLES // 2, window=window, return_complex=True
        )[:, :-1]
        power = self._mel_filters @ (spectrum.real.square() + spectrum.imag.square())
        bels = (power + floor).clamp(min=1e-10).log10()
        return (bels.maximum(bels.max() - 8) + 4) / 4

    def frames(self, log_mel: torch.Tensor) -> torch.Tensor:
        """What the convolutions make of each 20 ms, as (frame, width)."""
        weights = self.layers.weights
        state = log_mel
        for name, stride in (("conv1", 1), ("conv2", 2)):
            state = functional.conv1d(
                state, weights[f"{name}.weight"], weights[f"{name}.bias"], stride, padding=1
            )
            state = functional.gelu(state)
        return state.T

    def states(self, log_mel: torch.Tensor) -> torch.Tensor:
        """Each layer's output, as (layer, frame, width)."""
        state = self.frames(log_mel)
        state = state + self.layers.weights["embed_positions.weight"][: len(state)]
        outputs = []
        for number in range(self.depth):
            state = self.layers.layer(number, state)
            outputs.append(state)
        return torch.stack(outputs)

    def windows(self, samples: Samples) -> Iterator[Window]:
        """One pass over a clip, summed up for every head. Silence gives nothing."""
        for start, piece, weight in _sounding_windows(samples):
            log_mel = self.log_mel(piece, _MEL_FLOOR)
            states = self.states(log_mel).transpose(0, 1).flatten(1).cpu()
            log_mel = log_mel.cpu()
            share = torch.tensor(weight / weight.sum())
            levels = log_mel.mean(dim=0).view(-1, 2).mean(dim=1)
            quiet = levels <= levels.quantile(_QUIET_SHARE)
            bands = functional.avg_pool1d(log_mel.T, 2)
            yield Window(
                start=start,
                stop=start + len(piece),
                seconds=float(weight.sum()) * FRAME_SAMPLES / MODEL_RATE,
                mean=(share @ states).numpy(),
                quiet=states[quiet].mean(dim=0).numpy(),
                bands=bands.quantile(torch.tensor(_BAND_QUANTILES), dim=0).flatten().numpy(),
                blocks=functional.avg_pool1d(states.T, BLOCK_FRAMES, ceil_mode=True).T.numpy(),
            )


def _sounding_windows(samples: Samples) -> Iterator[tuple[int, Samples, NDArray[np.float32]]]:
    """Pieces at a fixed level, without the silence at the ends: start, samples, frame weights."""
    if len(samples) < 2 * FRAME_SAMPLES or not np.isfinite(samples).all():
        return
    # Taking away the local mean removes offset and rumble, which would count as level.
    samples = samples - uniform_filter1d(samples, FRAME_SAMPLES)
    # Power at every sample, so that the cut does not depend on where the clip began.
    power = uniform_filter1d(np.square(samples), FRAME_SAMPLES).clip(min=1e-20)
    level = float(power[power >= power.max() * 1e-3].mean())
    if level < _SILENCE_RMS**2:
        return
    sounding = power > level * 10**-2.0
    margin = 2 * FRAME_SAMPLES
    start = max(int(sounding.argmax()) - margin, 0)
    stop = min(len(samples) - int(sounding[::-1].argmax()) + margin, len(samples))
    frames = (stop - start) // FRAME_SAMPLES
    count = -(-frames * FRAME_SAMPLES // _WINDOW_SAMPLES)
    for number in range(count):
        first, last = (start + frames * n // count * FRAME_SAMPLES for n in (number, number + 1))
        decibels = 10 * np.log10(power[first:last:FRAME_SAMPLES] / level)
        weight = np.interp(decibels, (-25, -15), (0, 1)).astype(np.float32)
        if weight.any():
            yield first, samples[first:last] * np.float32(SPEECH_RMS / level**0.5), weight
