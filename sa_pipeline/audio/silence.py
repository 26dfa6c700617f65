"""A copy of stored audio with some of it silenced, and every other sample as it was."""

from collections.abc import Callable
from pathlib import Path

import soundfile

from sa_pipeline.schema.stretches import Stretches

_BLOCK_FRAMES = 1 << 20


def write_silenced(
    source: Path, destination: Path, silence: Callable[[int | None], Stretches]
) -> None:
    """`silence` gives the milliseconds to take from a channel, or from a mix of them all."""
    with soundfile.SoundFile(source) as old:
        rate, channels = old.samplerate, old.channels
        silent_frames = [
            Stretches(
                (start * rate // 1000, -(-end * rate // 1000))
                for start, end in silence(channel if channels > 1 else None)
            )
            for channel in range(channels)
        ]
        # libsndfile's conversion between integers and floats is not exact for every container.
        dtype = "int32" if old.subtype.startswith("PCM_") else "float64"
        with soundfile.SoundFile(
            destination, "w", rate, channels, old.subtype, format=old.format
        ) as new:
            first = 0
            while len(block := old.read(_BLOCK_FRAMES, dtype, always_2d=True)):
                for channel, frames in enumerate(silent_frames):
                    for start, end in frames.within(first, first + len(block)):
                        block[start - first : end - first, channel] = 0
                new.write(block)
                first += len(block)
