"""How a clip is spoken: pitch, energy, rate, pauses and voice quality."""

from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from sa_pipeline.audio.clips import MODEL_RATE, Clip, Samples
from sa_pipeline.audio.masks import Mask, runs
from sa_pipeline.models.pitch import track_pitch
from sa_pipeline.schema.priors import Pause, Statistics
from sa_pipeline.stages.priors.frames import (
    FFT_SIZE,
    FRAME_MS,
    FREQUENCIES,
    SILENCE_DB,
    TAPER,
    Floats,
    decibels,
    pieces,
    power_spectra,
    rounded,
)
from sa_pipeline.stages.priors.singing import singing_score

MIN_PAUSE_MS = 250
"""Shorter silences are the closures of consonants."""
MAX_COUNTED_PAUSE_MS = 500
"""A pause slows the speaking rate by this much at most: beyond it, it is rhythm, not speed."""
MIN_SPEECH_MS = 100
MIN_VOICED_FRAMES = 6
MIN_CONTOUR_FRAMES = 25
_ENDING_FRAMES = 8
_ENDING_DEPTH_DB = 18
"""The pitch of a fainter tail is that of creak or of the room."""
_LOUDNESS_BLOCK = int(0.4 * MODEL_RATE)
_TILT_SPLIT_HZ = 1000
_VOICE_TOP_HZ = 4000
"""Voice quality is read below it, where narrowband and wideband recordings can be compared."""
_LAG_STEPS = 4


@dataclass(frozen=True)
class _Frames:
    power: Floats
    pitch_hz: Floats
    centroid_hz: Floats
    tilt_db: Floats
    periodicity: Floats


def measure_statistics(
    clip: Clip, syllables: int | None, text_confidence: float | None
) -> Statistics:
    unmeasured = Statistics(text_confidence=rounded(text_confidence, 3))
    parts, loudness = [], []
    for piece in pieces(clip):
        samples = piece.samples()
        if len(samples) * 1000 >= 2 * FRAME_MS * MODEL_RATE:
            parts.append(_analyse(samples))
            loudness.append((_loudness(samples), len(samples)))
    if not parts:
        return unmeasured
    frames = _Frames(
        *(np.concatenate([getattr(p, f.name) for p in parts]) for f in fields(_Frames))
    )
    level_db = decibels(frames.power)
    is_speech = _find_speech(level_db, frames.pitch_hz > 0)
    if is_speech.sum() * FRAME_MS < MIN_SPEECH_MS:
        return unmeasured

    first, last = np.flatnonzero(is_speech)[[0, -1]]
    span_ms = int(last + 1 - first) * FRAME_MS
    pauses = tuple(
        Pause(clip.start_time + start * FRAME_MS, clip.start_time + end * FRAME_MS)
        for start, end in runs(~is_speech)
        if first < start < last and (end - start) * FRAME_MS >= MIN_PAUSE_MS
    )
    pause_ms = [pause.end_time - pause.start_time for pause in pauses]
    talk_ms = span_ms - sum(max(0, length - MAX_COUNTED_PAUSE_MS) for length in pause_ms)
    is_voiced = is_speech & (frames.pitch_hz > 0)
    # Vowels show the effort; consonants would only show which words were said.
    levels = level_db[is_voiced if is_voiced.sum() >= MIN_VOICED_FRAMES else is_speech]
    return Statistics(
        **_voice(frames, is_voiced),
        voiced_ratio=rounded(is_voiced.sum() / is_speech.sum(), 3),
        energy_db=rounded(decibels(frames.power[is_speech].mean())),
        energy_range_db=rounded(_spread(levels)),
        loudness_lufs=rounded(_pooled_loudness(loudness)),
        syllables_per_second=rounded(syllables * 1000 / talk_ms, 2) if syllables else None,
        pauses=pauses,
        pause_ratio=rounded(sum(pause_ms) / span_ms, 3),
        singing_score=rounded(singing_score(np.where(is_voiced, frames.pitch_hz, 0)), 3),
        text_confidence=unmeasured.text_confidence,
    )


def _analyse(samples: Samples) -> _Frames:
    spectra, pitch_hz = power_spectra(samples), track_pitch(samples)
    band = spectra[:, FREQUENCIES <= _VOICE_TOP_HZ]
    frequencies = FREQUENCIES[: band.shape[1]]
    is_high = frequencies >= _TILT_SPLIT_HZ
    magnitudes = np.sqrt(band)
    return _Frames(
        power=spectra.sum(axis=1),
        pitch_hz=pitch_hz,
        centroid_hz=(magnitudes * frequencies).sum(axis=1) / magnitudes.sum(axis=1).clip(1e-30),
        tilt_db=decibels(band[:, is_high].sum(axis=1)) - decibels(band[:, ~is_high].sum(axis=1)),
        periodicity=_periodicity(band, pitch_hz),
    )


def _periodicity(spectra: Floats, pitch_hz: Floats) -> Floats:
    """Each voiced frame's autocorrelation near its period, less the window's own (Boersma)."""
    size = FFT_SIZE * _LAG_STEPS
    is_voiced = (pitch_hz > 0) & spectra.any(axis=1)
    correlation = np.fft.irfft(spectra[is_voiced], size)
    window = np.fft.irfft(np.abs(np.fft.rfft(TAPER, FFT_SIZE)) ** 2, size)
    periods = MODEL_RATE * _LAG_STEPS / pitch_hz[is_voiced]
    lags = np.rint(np.outer(periods, np.linspace(0.97, 1.03, 49))).astype(int)
    peaks = np.take_along_axis(correlation, lags, axis=1) / window[lags] * window[0]
    periodicity = np.zeros(len(pitch_hz))
    periodicity[is_voiced] = peaks.max(axis=1) / correlation[:, 0]
    return periodicity


def _find_speech(level_db: Floats, has_pitch: Mask) -> Mask:
    """Frames that stand clear of what the denoiser left, or that are voiced and audible."""
    # The loudest tenth of a second sets the scale, however much silence surrounds it.
    top = np.sort(level_db)[-min(len(level_db), MIN_SPEECH_MS // FRAME_MS)]
    if top < SILENCE_DB:
        return np.zeros(len(level_db), dtype=bool)
    if has_pitch.sum() >= MIN_VOICED_FRAMES:
        top = np.percentile(level_db[has_pitch], 90)
    threshold = np.clip(np.percentile(level_db, 10) + 8, top - 28, top - 12)
    is_speech = (level_db > threshold) | (has_pitch & (level_db > top - 30))
    for start, end in runs(is_speech):
        is_click = (end - start) * FRAME_MS < MIN_SPEECH_MS and not has_pitch[start:end].any()
        if is_click:
            is_speech[start:end] = False
    return is_speech


def _voice(frames: _Frames, is_voiced: Mask) -> dict[str, Any]:
    if is_voiced.sum() < MIN_VOICED_FRAMES:
        return {}
    pitch_hz = frames.pitch_hz[is_voiced]
    median = np.quantile(pitch_hz, 0.5, method="nearest")
    semitones = 12 * np.log2(pitch_hz / median)
    # Creak and octave errors are not intonation.
    is_near = np.abs(semitones) < 11
    level_db = decibels(frames.power[is_voiced])
    is_audible = level_db > np.percentile(level_db, 90) - _ENDING_DEPTH_DB
    periodicity = np.clip(np.median(frames.periodicity[is_voiced]), 0.01, 0.9999)
    return {
        "pitch_hz": rounded(median),
        "pitch_std_hz": rounded(pitch_hz[is_near].std()),
        "pitch_range_semitones": rounded(_spread(semitones[is_near])),
        "pitch_end_semitones": rounded(_ending(semitones[is_near & is_audible])),
        "spectral_centroid_hz": rounded(np.median(frames.centroid_hz[is_voiced]), 0),
        "spectral_tilt_db": rounded(np.median(frames.tilt_db[is_voiced])),
        "harmonicity_db": rounded(decibels(periodicity / (1 - periodicity))),
    }


def _spread(values: Floats) -> float:
    low, high = np.percentile(values, [10, 90])
    return float(high - low)


def _ending(semitones: Floats) -> float | None:
    """The last eighth of a second of voice against the half second before it."""
    if len(semitones) < MIN_CONTOUR_FRAMES:
        return None
    before = semitones[-5 * _ENDING_FRAMES : -_ENDING_FRAMES]
    return float(np.median(semitones[-_ENDING_FRAMES:]) - np.median(before))


def _loudness(samples: Samples) -> float:
    import pyloudnorm

    if len(samples) <= _LOUDNESS_BLOCK:
        return -np.inf
    return float(pyloudnorm.Meter(MODEL_RATE).integrated_loudness(samples.astype(np.float64)))


def _pooled_loudness(parts: list[tuple[float, int]]) -> float | None:
    heard = [(10 ** (lufs / 10), length) for lufs, length in parts if np.isfinite(lufs)]
    if not heard:
        return None
    powers, lengths = zip(*heard, strict=True)
    return float(decibels(np.average(powers, weights=lengths)))
