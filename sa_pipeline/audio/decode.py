"""Turns any media file into the home's seekable, lossless copy, a block at a time."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, groupby, islice
from pathlib import Path

import av
import numpy as np
import soundfile
import soxr
from numpy.typing import NDArray

from sa_pipeline import observe
from sa_pipeline.audio.polarity import mix_alone
from sa_pipeline.audio.track import Silence, Track, open_track
from sa_pipeline.errors import RecordingError

MAX_HOURS = 24

_FRAMES_PER_BLOCK = 128
_SILENT_BLOCK = 1 << 16
_DEPTHS = ("PCM_16", "PCM_24", "PCM_32", "FLOAT", "DOUBLE")
_DTYPES = {"u8": "u1", "s16": "i2", "s32": "i4", "s64": "i8", "flt": "f4", "dbl": "f8"}

Block = NDArray[np.float64]
"""Samples by channels, at a full scale of 1. It holds every source's samples exactly."""


@dataclass(frozen=True, slots=True)
class Decoded:
    frames: int
    sample_rate: int
    channels: int
    codec: str
    warning: str | None
    suffix: str
    """What the stored file's name should end in."""


@dataclass(frozen=True, slots=True)
class _Quality:
    rate: int
    channels: int
    depth: str

    @property
    def container(self) -> str:
        fits_rate = self.rate <= 65_535 or (self.rate <= 655_350 and self.rate % 10 == 0)
        fits_flac = fits_rate and self.channels <= 8 and self.depth in ("PCM_16", "PCM_24")
        return "FLAC" if fits_flac else "W64"

    def covering(self, other: "_Quality") -> "_Quality":
        depth = max(self.depth, other.depth, key=_DEPTHS.index)
        return _Quality(max(self.rate, other.rate), max(self.channels, other.channels), depth)


def store_original(source: Path, destination: Path) -> Decoded:
    """Decode `source` into `destination`, at its own rate and depth and with all its channels."""
    with open_track(source) as track:
        if track.is_longer_than(MAX_HOURS * 3600):
            raise _too_long()
    quality, loss_scale = None, 1.0
    while True:
        with open_track(source, loss_scale) as track:
            try:
                result = _store(track, destination, quality)
            except soundfile.LibsndfileError as error:
                raise RecordingError(
                    f"its audio cannot be written to {destination.parent}: {error.error_string}"
                ) from error
            if isinstance(result, _Quality):
                # A file that improves midway, as after a low-rate jingle, is stored at its best.
                quality = result
            elif loss_scale != 1 or (loss_scale := track.true_loss_scale()) == 1:
                return result


def _store(track: Track, destination: Path, quality: _Quality | None) -> Decoded | _Quality:
    blocks = _blocks(track)
    opening = list(islice(blocks, 2))
    first = next((block for block in opening if not isinstance(block, Silence)), None)
    if first is None:
        if track.is_truncated():
            raise RecordingError("the file is damaged or cut short, and none of it can be decoded")
        raise RecordingError("the file holds no sound: its audio stream has no samples")
    quality = quality or _quality_of(track, *first)

    with soundfile.SoundFile(
        destination, "w", quality.rate, quality.channels, quality.depth, format=quality.container
    ) as file:
        writer = _Writer(file)
        for block in chain(opening, blocks):
            if track.seconds > MAX_HOURS * 3600:
                raise _too_long()
            if isinstance(block, Silence):
                writer.pad(block.seconds)
                continue
            samples, rate, _ = block
            needed = quality.covering(_quality_of(track, *block))
            # A stray frame at another rate is more likely damage than better sound.
            if needed.depth != quality.depth or (needed != quality and len(samples) > rate // 2):
                return needed
            writer.add(samples, rate)
            observe.progress(track.seconds, track.declared_s)
        writer.flush()
    if not writer.frames:
        raise RecordingError("the file holds no sound: its audio stream has no samples")
    return Decoded(
        frames=writer.frames,
        sample_rate=quality.rate,
        channels=quality.channels,
        codec=track.codec,
        warning=_warning(track, writer.invalid_samples),
        suffix=f".{quality.container.lower()}",
    )


def _blocks(track: Track) -> Iterator[tuple[Block, int, str] | Silence]:
    """Runs of like frames, each with its rate and the decoder's sample format."""

    def kind(piece: av.AudioFrame | Silence) -> Silence | tuple[int, int, str]:
        if isinstance(piece, Silence):
            return piece
        return piece.sample_rate, piece.layout.nb_channels, piece.format.name

    for key, pieces in groupby(track.pieces(), kind):
        if isinstance(key, Silence):
            yield from (piece for piece in pieces if isinstance(piece, Silence))
            continue
        rate, channels, name = key
        dtype = np.dtype(_DTYPES[name.removesuffix("p")])
        while frames := [
            f for f in islice(pieces, _FRAMES_PER_BLOCK) if not isinstance(f, Silence)
        ]:
            with np.errstate(invalid="ignore"):
                samples = np.concatenate([_samples(f, channels, dtype) for f in frames], dtype="f8")
            if dtype.kind == "u":
                samples -= 128
            if dtype.kind != "f":
                samples /= 2 ** (8 * dtype.itemsize - 1)
            yield samples, rate, name.removesuffix("p")


def _samples(frame: av.AudioFrame, channels: int, dtype: np.dtype) -> NDArray:
    planes = frame.planes
    count = frame.samples * channels // len(planes)
    arrays = [np.frombuffer(memoryview(plane), dtype, count) for plane in planes]
    return arrays[0].reshape(-1, channels) if len(arrays) == 1 else np.stack(arrays, axis=1)


def _quality_of(track: Track, samples: Block, rate: int, sample_format: str) -> _Quality:
    depth = "PCM_16"
    if sample_format == "s32":
        # 24-bit sources decode to 32 bits too; only the lowest byte tells them apart.
        depth = "PCM_32" if np.modf(samples * 2**23)[0].any() else "PCM_24"
    elif sample_format not in ("u8", "s16") and track.codec.startswith(("pcm_", "wavpack")):
        depth = "FLOAT" if sample_format == "flt" else "DOUBLE"
    return _Quality(track.opus_input_rate or rate, samples.shape[1], depth)


class _Writer:
    """Fits blocks to the file's rate, channels and depth."""

    def __init__(self, file: soundfile.SoundFile) -> None:
        self._file = file
        self._rate = file.samplerate
        self._resampler: soxr.ResampleStream | None = None
        self.frames = 0
        self.invalid_samples = 0

    def add(self, samples: Block, rate: int) -> None:
        invalid = ~np.isfinite(samples)
        self.invalid_samples += int(invalid.sum())
        samples[invalid] = 0
        if samples.shape[1] != self._file.channels:
            samples = mix_alone(samples, rate)[:, None].repeat(self._file.channels, axis=1)
        if rate != self._rate:
            self.flush()
            self._rate = rate
            if rate != self._file.samplerate:
                self._resampler = soxr.ResampleStream(
                    rate, self._file.samplerate, self._file.channels, dtype="float64"
                )
        self._write(self._resampler.resample_chunk(samples) if self._resampler else samples)

    def pad(self, seconds: float) -> None:
        self.flush()
        for left in range(round(seconds * self._file.samplerate), 0, -_SILENT_BLOCK):
            self._write(np.zeros((min(left, _SILENT_BLOCK), self._file.channels)))

    def flush(self) -> None:
        if self._resampler:
            self._write(self._resampler.resample_chunk(np.zeros((0, self._file.channels)), True))
        self._rate, self._resampler = self._file.samplerate, None

    def _write(self, samples: Block) -> None:
        if not len(samples):
            return
        self.frames += len(samples)
        if not self._file.subtype.startswith("PCM_"):
            self._file.write(samples)
            return
        # libsndfile's own conversion from floats is not exact for every container.
        bits = int(self._file.subtype.removeprefix("PCM_"))
        scale = 2 ** (bits - 1)
        steps = np.rint(samples * scale).clip(-scale, scale - 1)
        self._file.write(steps.astype(np.int32) << (32 - bits))


def _warning(track: Track, invalid_samples: int) -> str | None:
    notes = []
    if track.is_truncated():
        notes.append(f"the file is truncated: only its first {track.seconds:.1f} s were decoded")
    if track.first_damage_s is not None:
        notes.append(
            f"the audio is damaged or missing, first at {track.first_damage_s:.1f} s: "
            f"{track.lost_s:.2f} s in all became silence"
        )
    if track.other_tracks:
        notes.append(f"only one of its {track.other_tracks + 1} audio tracks is used")
    if invalid_samples:
        notes.append(f"{invalid_samples} samples are not numbers, and became silence")
    return "; ".join(notes) or None


def _too_long() -> RecordingError:
    return RecordingError(f"the recording is longer than the limit of {MAX_HOURS} hours; split it")
