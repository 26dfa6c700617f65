"""A speaker as another recording would have them: all their clips get the same set-up."""

import io
import zlib
from collections.abc import Callable, Sequence
from dataclasses import replace

import av
import numpy as np
import soundfile
from scipy import signal

from sa_pipeline.audio.clips import MODEL_RATE, Samples, resample
from training.augment import as_mp3, mix, through_microphone, tight_cut
from training.corpus import Row

Random = np.random.Generator
Variant = Callable[[Row], tuple[Row, Samples]]

CHILD_YEARS = 9
GROWN_YEARS = 25
_LONGEST_SECONDS = 5


class Variants:
    def __init__(self, rows: Sequence[Row]) -> None:
        self._rooms = [row for row in rows if row.kind == "rir"]
        self._backgrounds = [row for row in rows if row.dataset in ("ambience", "music")]

    def plan(self, speech: Sequence[Row]) -> dict[str, tuple[Variant, list[Row]]]:
        """Each variant by name, with its rows. CREMA-D is most of the clips, so it gets fewer."""
        actors = sorted({row.speaker for row in speech if row.dataset == "crema-d"})

        def without(left_out: Sequence[str]) -> list[Row]:
            return [row for row in speech if row.speaker not in left_out]

        high = [row for row in without(actors[8:]) if row.gender == "female" or row.age == "child"]
        return {
            "call": (self.call, without(actors[::2])),
            "room": (self.room, without(actors[1::2])),
            "resized": (self.resized, high),
        }

    def call(self, row: Row) -> tuple[Row, Samples]:
        samples, setup = _cut(row, "call")
        return row, _through_line(self._placed(samples, setup, 0.25, 0.5), setup)

    def room(self, row: Row) -> tuple[Row, Samples]:
        samples, setup = _cut(row, "room")
        return row, _through_codec(self._placed(samples, setup, 0.6, 0.7), setup)

    def resized(self, row: Row) -> tuple[Row, Samples]:
        """One corpus has all the real children, so its microphone and task would give them away.

        Here women of every corpus get a child's vocal tract, and young children a woman's.
        """
        samples, setup = _cut(row, "resized")
        is_changed, years = setup.random() < 0.5, row.years or GROWN_YEARS
        factor = setup.uniform(0.94, 1.05)
        if is_changed and row.gender == "female" and 16 <= years < 45:
            factor, row = setup.uniform(1.14, 1.32), replace(row, years=CHILD_YEARS)
        elif is_changed and years <= CHILD_YEARS:
            factor, row = setup.uniform(0.76, 0.84), replace(row, years=GROWN_YEARS)
            row = replace(row, gender="female")
        samples = resample(samples, MODEL_RATE, 50 * round(MODEL_RATE / factor / 50))
        samples = _at_tempo(samples, setup.uniform(0.88, 1.12) / factor)
        # Slowing down empties the top of the band, which must not become the cue.
        edge = signal.butter(10, setup.uniform(5000, 7800), fs=MODEL_RATE, output="sos")
        samples = self._placed(signal.sosfilt(edge, samples).astype(np.float32), setup, 0.3, 0.4)
        channel = _through_line if setup.random() < 0.25 else _through_codec
        return replace(row, emotion=""), channel(samples, setup)

    def _placed(self, samples: Samples, setup: Random, in_room: float, in_noise: float) -> Samples:
        if setup.random() < in_room:
            response = self._rooms[setup.integers(len(self._rooms))].samples()
            wet = signal.fftconvolve(samples, response[np.abs(response).argmax() :])
            samples = mix(samples, wet[: len(samples)], setup.uniform(0, 15))
        if setup.random() < in_noise:
            noise = self._backgrounds[setup.integers(len(self._backgrounds))].samples()
            if setup.random() < 0.4:
                noise = signal.lfilter([1], [1, -setup.uniform(0, 0.98)], setup.normal(size=2**16))
            samples = mix(samples, np.resize(noise, len(samples)), setup.uniform(10, 32))
        samples = through_microphone(samples, setup)
        if setup.random() < 0.3:  # a gain control that squeezes the peaks
            samples = np.tanh(samples * setup.uniform(1, 4) / _peak(samples))
        return (samples * (0.7 / _peak(samples))).astype(np.float32)


def _peak(samples: Samples) -> float:
    return max(float(np.abs(samples).max()), 1e-9)


def _cut(row: Row, variant: str) -> tuple[Samples, Random]:
    """A piece that differs from clip to clip, and draws that are the same for the speaker."""
    own, setup = (
        np.random.default_rng(zlib.crc32(f"{variant} {key}".encode()))
        for key in (row.name, row.speaker or row.name)
    )
    return tight_cut(row.samples(), own, _LONGEST_SECONDS), setup


def _through_line(samples: Samples, setup: Random) -> Samples:
    band = setup.uniform(80, 350), setup.uniform(3300, 3900)
    edges = signal.butter(4, band, "bandpass", fs=MODEL_RATE, output="sos")
    narrow = resample(signal.sosfilt(edges, samples).astype(np.float32), MODEL_RATE, 8000)
    container, codec = (("WAV", "ULAW"), ("WAV", "GSM610"), ("OGG", "OPUS"))[setup.integers(3)]
    return resample(_coded(narrow, 8000, container, codec), 8000, MODEL_RATE)


def _through_codec(samples: Samples, setup: Random) -> Samples:
    draw = setup.random()
    if draw < 0.3:
        return as_mp3(samples, setup.uniform(0.5, 0.95))
    return _coded(samples, MODEL_RATE, "OGG", "OPUS") if draw < 0.6 else samples


def _coded(samples: Samples, rate: int, container: str, codec: str) -> Samples:
    file = io.BytesIO()
    thrift = {"compression_level": 0.97} if codec == "OPUS" else {}
    soundfile.write(file, samples.clip(-1, 1), rate, codec, format=container, **thrift)
    file.seek(0)
    return soundfile.read(file, frames=len(samples), dtype="float32")[0]


def _at_tempo(samples: Samples, tempo: float) -> Samples:
    graph = av.filter.Graph()
    graph.link_nodes(
        graph.add_abuffer(sample_rate=MODEL_RATE, format="flt", layout="mono"),
        graph.add("atempo", str(tempo)),
        graph.add("abuffersink"),
    ).configure()
    frame = av.AudioFrame.from_ndarray(samples[None], format="flt", layout="mono")
    frame.sample_rate = MODEL_RATE
    graph.push(frame)
    graph.push(None)
    pieces = []
    while True:
        try:
            pieces.append(graph.pull().to_ndarray()[0])
        except av.EOFError:
            return np.concatenate(pieces)
