"""Finds or makes the home's lossless copy of a recording."""

from pathlib import Path

import soundfile

from sa_pipeline import observe
from sa_pipeline.audio.clips import Audio
from sa_pipeline.audio.decode import store_original
from sa_pipeline.audio.polarity import with_inversions
from sa_pipeline.files import file_sha256
from sa_pipeline.schema.speech import Recording
from sa_pipeline.schema.tables import RECORDINGS
from sa_pipeline.stages.work import Work
from sa_pipeline.store.audio import name_for_contents, stored_originals
from sa_pipeline.store.pointer import read_pointer
from sa_pipeline.store.results import read_rows
from sa_pipeline.store.soundness import Inspection

SAME_DECODING = (1, 2)
"""The stage's versions whose stored audio can be kept, so that no source is needed."""


def stored_recording(work: Work) -> Recording:
    """A new name or manifest needs no second decoding, nor the source itself."""
    home, recording_id = work.home, work.recording_id
    earlier = read_pointer(home, recording_id).results.get(RECORDINGS.name)
    with Inspection(home, recording_id) as inspection:
        fault = inspection.fault(earlier) if earlier else None
    if earlier and earlier.version in SAME_DECODING and not fault:
        (recording,) = read_rows(home, recording_id, RECORDINGS, earlier)
    else:
        recording = _decode(work, fault)
    if recording.inversions is None:
        recording = with_inversions(recording, Audio.open(home.root / recording.audio_path).path)
    if recording.warning:
        observe.warn(recording.warning)
    work.erased.note()
    return recording


def _decode(work: Work, earlier_fault: str | None) -> Recording:
    registration = work.registration
    candidates = [Path(path) for path in registration.outputs if Path(path).is_file()]
    source = next((path for path in candidates if file_sha256(path) == registration.sha256), None)
    if source:
        work.scratch.parent.mkdir(exist_ok=True)
        decoded = store_original(source, work.scratch)
        work.erased.silence(work.scratch)
        path, _ = name_for_contents(work.scratch, "original", decoded.suffix)
        codec, warning = decoded.codec, decoded.warning
    elif own_copy := _own_copy(work):
        path, codec, warning = own_copy, "unknown", None
    else:
        change = "changed" if candidates else "been moved or deleted"
        reasons = (earlier_fault, f"the file has {change} since it was added: add it again")
        raise FileNotFoundError(", and ".join(filter(None, reasons)))
    stored = soundfile.info(path)
    return Recording(
        recording_id=work.recording_id,
        path=registration.path,
        sha256=registration.sha256,
        duration_ms=stored.frames * 1000 // stored.samplerate,
        frames=stored.frames,
        sample_rate=stored.samplerate,
        channels=stored.channels,
        heard_channel=None,
        codec=codec,
        audio_path=work.home.portable(path),
        warning=warning,
        metadata=(),
    )


def _own_copy(work: Work) -> Path | None:
    """For when the source is gone, and so is the row that described it."""
    with Inspection(work.home, work.recording_id) as inspection:
        for path in stored_originals(work.home, work.recording_id):
            if not inspection.audio_fault(work.home.portable(path)):
                return path
    return None
