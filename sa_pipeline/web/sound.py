"""A segment's audio and a recording's waveform, from the home's own audio and nowhere else."""

import io
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
from soundfile import LibsndfileError

from sa_pipeline.audio.clips import Audio, Clip
from sa_pipeline.errors import RecordingError
from sa_pipeline.schema.tables import ENHANCED_AUDIO, RECORDINGS
from sa_pipeline.speech.clips import on_channel
from sa_pipeline.store.home import Home
from sa_pipeline.store.pointer import Pointer
from sa_pipeline.store.results import read_rows

TILE_MS = 60_000
PEAK_MS = 10


def clip_wav(
    home: Home, pointer: Pointer, span: tuple[int, int], channel: int | None, is_enhanced: bool
) -> bytes:
    wav = io.BytesIO()
    with _naming_damage():
        Clip(on_channel(_heard(home, pointer, is_enhanced), channel), *span).write_wav(wav)
    return wav.getvalue()


def peaks(home: Home, pointer: Pointer, tile: int) -> bytes:
    """A byte for each 10 ms of one minute: the peak's square root, which keeps quiet detail."""
    with _naming_damage():
        audio = _heard(home, pointer, is_enhanced=False)
        start_ms = tile * TILE_MS
        edges = np.unique([audio.frame_at(start_ms + at) for at in range(0, TILE_MS + 1, PEAK_MS)])
        if len(edges) < 2:
            return b""
        levels = np.abs(audio.read_frames(int(edges[0]), int(edges[-1])))
    highest = np.maximum.reduceat(levels, edges[:-1] - edges[0])
    return bytes(np.round(np.sqrt(np.minimum(highest, 1)) * 255).astype(np.uint8))


def _heard(home: Home, pointer: Pointer, is_enhanced: bool) -> Audio:
    recording_id = pointer.recording_id
    for table in (RECORDINGS, ENHANCED_AUDIO)[: 1 + is_enhanced]:
        if table.name not in pointer.results:
            raise RecordingError(f"{table.name} has not run for this recording: run a backfill")
    (recording,) = read_rows(home, recording_id, RECORDINGS, pointer.results[RECORDINGS.name])
    if is_enhanced:
        info = pointer.results[ENHANCED_AUDIO.name]
        (enhanced,) = read_rows(home, recording_id, ENHANCED_AUDIO, info)
        if enhanced.audio_path != recording.audio_path:
            return _open(home, recording_id, enhanced.audio_path)
    return _open(home, recording_id, recording.audio_path).mixed_as(recording)


def _open(home: Home, recording_id: str, stored_path: str) -> Audio:
    # A home may come from someone else, with any path or link in it.
    path = (home.root / stored_path).resolve()
    if path.parent != home.recordings_dir.resolve() / recording_id / "audio":
        raise RecordingError("this recording's audio lies outside its folder in the home")
    if not path.is_file():
        raise RecordingError(f"{stored_path} is gone: remove the recording and add its file again")
    return Audio.open(path)


@contextmanager
def _naming_damage() -> Iterator[None]:
    try:
        yield
    except LibsndfileError as error:
        raise RecordingError(f"the stored audio is damaged: {error.error_string}") from error
