"""Runs an enhancer over audio of any length."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import soundfile

from sa_pipeline import observe
from sa_pipeline.audio.clips import Audio, Samples
from sa_pipeline.errors import ModelError
from sa_pipeline.models.protocols import Enhancer
from sa_pipeline.speech.clips import on_channel

OVERLAP_SECONDS = 0.5


def enhance(
    original: Audio, enhancer: Enhancer, destination: Path, channels: Sequence[int | None] = (None,)
) -> None:
    """Write 16-bit FLAC, at the enhancer's rate or else the source's: mono, or these channels."""
    rate = enhancer.sample_rate or original.sample_rate
    streams = [_cleaned(on_channel(original, channel), enhancer, rate) for channel in channels]
    with soundfile.SoundFile(
        destination, "w", rate, len(streams), "PCM_16", format="FLAC"
    ) as output:
        for blocks in zip(*streams, strict=True):
            output.write(np.stack(blocks, axis=1))
            observe.progress(output.frames / rate, original.frames / original.sample_rate)


def _cleaned(audio: Audio, enhancer: Enhancer, rate: int) -> Iterator[Samples]:
    size = enhancer.piece_seconds * rate
    overlap = min(round(OVERLAP_SECONDS * rate), size // 2)
    fade_in = np.linspace(0, 1, overlap, dtype=np.float32)
    tail: Samples = np.zeros(0, np.float32)
    for piece in _pieces(audio, rate, size, overlap):
        cleaned = np.array(enhancer.enhance(piece, rate), np.float32)
        if cleaned.shape != piece.shape or not np.isfinite(cleaned).all():
            raise ModelError("the enhancer must return one finite sample for each it is given")
        if len(tail):
            cleaned[:overlap] = tail + fade_in * (cleaned[:overlap] - tail)
        body, tail = np.split(np.clip(cleaned, -1, 1), [max(0, len(cleaned) - overlap)])
        yield body
    yield tail


def _pieces(audio: Audio, rate: int, size: int, overlap: int) -> Iterator[Samples]:
    """The last piece takes in a short remainder, which alone would be too little to judge."""
    pending: Samples = np.zeros(0, np.float32)
    for block in audio.blocks(rate=rate):
        pending = np.concatenate([pending, block])
        while len(pending) >= size + size // 2:
            yield pending[:size]
            pending = pending[size - overlap :]
    # Resampling can turn a file of a few samples into none, and FLAC cannot be empty.
    yield pending if len(pending) else np.zeros(1, np.float32)
