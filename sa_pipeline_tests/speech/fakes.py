"""Audio in which pitch stands for identity, and models that read it."""

import numpy as np
import soundfile

from sa_pipeline.audio.clips import MODEL_RATE, Audio
from sa_pipeline.models.vad import FRAME_MS
from sa_pipeline.speech.activity import Activity

RECORDING_ID = "talk-0123456789ab"


def write_audio(path, samples, rate=MODEL_RATE):
    soundfile.write(path, samples, rate, format="WAV", subtype="FLOAT")
    return Audio.open(path)


def tones(path, duration_ms, spans):
    """Silence with a tone on each `(start, end, hertz)`."""
    samples = np.zeros(duration_ms * 16, np.float32)
    for start, end, hertz in spans:
        time = np.arange((end - start) * 16) / MODEL_RATE
        samples[start * 16 : end * 16] = 0.3 * np.sin(2 * np.pi * hertz * time)
    return write_audio(path, samples)


def activity_of(duration_ms, spans):
    centres = np.arange(-(-duration_ms // FRAME_MS)) * FRAME_MS + FRAME_MS // 2
    speech = np.zeros(len(centres), np.float32)
    for start, end, *_ in spans:
        speech[(centres >= start) & (centres < end)] = 1
    return Activity(speech, speech * 50 - 70, duration_ms)


def pitch_of(samples):
    return np.abs(np.fft.rfft(samples)).argmax() * MODEL_RATE / len(samples)


class PitchEmbedder:
    """Each hundred hertz is a voice."""

    def embed(self, clips):
        rng = np.random.default_rng(0)
        vectors = np.eye(64)[[round(pitch_of(clip) / 100) for clip in clips]]
        vectors += rng.normal(0, 0.05, vectors.shape)
        return (vectors / np.linalg.norm(vectors, axis=1, keepdims=True)).astype(np.float32)


def never_loaded():
    raise AssertionError("this model is not needed")
