"""Backgrounds that come and go, of which the corpus has few: knocks, beeps, calls and gusts."""

import numpy as np
from numpy.random import Generator
from scipy import signal

from sa_pipeline.audio.clips import MODEL_RATE, Samples
from training import augment, synthetic
from training.corpus import Row
from training.mixtures import Mixer, Truth, fold_of, looped, loudest_part

_RECORDED = ("dog", "rooster", "clock_tick", "fire", "birds", "thunder", "chainsaw", "music")


def scene(mixer: Mixer, row: Row, random: Generator) -> tuple[Samples, Truth]:
    """Some are left quiet, and few get a channel: most recordings come as they are."""
    samples, truth = augment.trimmed(row.samples())[: 4 * MODEL_RATE], Truth()
    if random.random() < 0.7:
        truth = Truth(background="passing", snr_db=random.uniform(5, 15))
        sound = _sound(mixer, fold_of(row), random)
        if random.random() < 0.6:
            room = synthetic.room(random.uniform(0.2, 0.9), random.uniform(-3, 12), random)
            sound = synthetic.reverberate(np.pad(sound, (0, MODEL_RATE // 4)), room)
        sound = looped(augment.through_microphone(sound, random), len(samples), random)
        samples = augment.mix(samples, sound, truth.snr_db)
    return augment.through_channel(samples, random) if random.random() < 0.4 else samples, truth


def _sound(mixer: Mixer, fold: int, random: Generator) -> Samples:
    kind = random.choice(4, p=(0.35, 0.25, 0.15, 0.25))
    if kind < 3:
        return _repeated((_knock, _call, _gust)[kind](random), random)
    name = mixer.draw(dict.fromkeys(_RECORDED, 1), fold, random)
    recorded = mixer.background(name, 5 * MODEL_RATE, fold, random)
    return _repeated(loudest_part(recorded, random.uniform(0.15, 1)), random)


def _repeated(sound: np.ndarray, random: Generator) -> Samples:
    gap, jitter = 10 ** random.uniform(-1.2, 0), random.uniform(0, 0.6)
    step = 0.7 * len(sound) + gap * MODEL_RATE
    total = np.zeros(3 * MODEL_RATE + len(sound), np.float32)
    start = 0
    while start < 3 * MODEL_RATE:
        total[start : start + len(sound)] += sound * random.lognormal(0, 0.4)
        start += int(step * random.lognormal(0, jitter))
    return total


def _knock(random: Generator) -> np.ndarray:
    """A struck thing: anything from a thud to a click."""
    decay, lowest = 10 ** random.uniform(-2.3, -1.1), 10 ** random.uniform(1.8, 3.4)
    time = np.arange(int(4 * decay * MODEL_RATE)) / MODEL_RATE
    hertz = (lowest * random.uniform(1, 4, random.integers(2, 9))).clip(max=7500)
    modes = np.sin(2 * np.pi * np.outer(time, hertz)) @ random.lognormal(0, 0.7, len(hertz))
    hiss = _band_noise(len(time), lowest, random)
    return (modes / modes.std() + random.uniform(0, 2) * hiss) * np.exp(-time / decay)


def _call(random: Generator) -> np.ndarray:
    """A beep, a horn, a chirp or a wail."""
    time = np.arange(int(10 ** random.uniform(-1.2, 0.2) * MODEL_RATE)) / MODEL_RATE
    bend = random.choice([0, random.uniform(0.05, 0.4)])
    wave = np.sin(2 * np.pi * random.uniform(0.3, 1.5) * time / time[-1] + random.uniform(0, 6))
    hertz = 10 ** random.uniform(2.55, 3.6) * (1 + bend * wave)
    harmonics = np.arange(1, min(int(7900 / hertz.max()), 10) + 1)
    strengths = harmonics ** -random.uniform(0.3, 3) * random.lognormal(0, 0.6, len(harmonics))
    phase = 2 * np.pi * np.cumsum(hertz) / MODEL_RATE
    envelope = signal.windows.tukey(len(time), random.uniform(0.05, 1))
    return np.sin(np.outer(phase, harmonics)) @ strengths * envelope


def _gust(random: Generator) -> np.ndarray:
    length = int(10 ** random.uniform(-0.9, 0.3) * MODEL_RATE)
    envelope = np.hanning(length) ** random.uniform(0.5, 2)
    return _band_noise(length, 10 ** random.uniform(1.7, 3.4), random) * envelope


def _band_noise(length: int, lowest: float, random: Generator) -> np.ndarray:
    band = (lowest, min(lowest * random.uniform(2, 10), 7800))
    sections = signal.butter(1, band, "bandpass", fs=MODEL_RATE, output="sos")
    noise = signal.sosfilt(sections, random.normal(size=length))
    return noise / noise.std()
