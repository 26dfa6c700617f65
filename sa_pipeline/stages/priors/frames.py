"""The 16 ms frames that every measure is made of, read a piece at a time."""

from collections.abc import Iterator

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike, NDArray

from sa_pipeline.audio.clips import MODEL_RATE, Clip, Samples
from sa_pipeline.models.pitch import HOP

Floats = NDArray[np.float64]

FRAME_MS = HOP * 1000 // MODEL_RATE
PIECE_MS = 2000 * FRAME_MS
WINDOW = 640
FFT_SIZE = 1024
FREQUENCIES = np.fft.rfftfreq(FFT_SIZE, 1 / MODEL_RATE)
TAPER = np.hanning(WINDOW + 1)[:-1]
_OFFSET_SPECTRUM = np.fft.rfft(TAPER, FFT_SIZE) / TAPER.sum()
LOWEST_HZ = 60
"""Below it lie only offset and rumble."""
FLOOR_DB = -120.0
SILENCE_DB = -80.0
"""A clip that never gets louder holds no sound to measure."""


def pieces(clip: Clip) -> Iterator[Clip]:
    """Spans of whole frames that cover the clip, so that its length does not set the memory."""
    for start in range(clip.start_time, clip.end_time, PIECE_MS):
        yield Clip(clip.audio, start, min(start + PIECE_MS, clip.end_time))


def power_spectra(samples: Samples) -> Floats:
    """A row for each whole hop, scaled so that it sums to the frame's mean square."""
    count = len(samples) // HOP
    if count == 0:
        return np.zeros((0, len(FREQUENCIES)))
    padded = np.pad(samples.astype(np.float64), WINDOW // 2, mode="reflect")
    spectra = np.fft.rfft(sliding_window_view(padded, WINDOW)[::HOP][:count] * TAPER, FFT_SIZE)
    # An offset is taken out frame by frame, so that digital silence stays silent.
    spectra -= spectra[:, :1] * _OFFSET_SPECTRUM
    power = spectra.real**2 + spectra.imag**2
    power[:, FREQUENCIES < LOWEST_HZ] = 0
    return power * 2 / (FFT_SIZE * np.sum(TAPER**2))


def decibels(power: ArrayLike) -> Floats:
    return 10 * np.log10(np.maximum(power, 10 ** (FLOOR_DB / 10)))


def rounded(value: ArrayLike | None, digits: int = 1) -> float | None:
    """A plain float for the table: never NaN, infinite or negative zero."""
    if value is None or not np.isfinite(value):
        return None
    return round(np.asarray(value, dtype=float).item(), digits) + 0.0
