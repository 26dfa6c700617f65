"""Runs the stages on a short clip, which is neither registered nor published."""

from dataclasses import replace
from pathlib import Path

from sa_pipeline.engine.making import Making
from sa_pipeline.engine.runner import Engine, Outcome
from sa_pipeline.errors import RecordingError
from sa_pipeline.evaluation.benchmark import WHOLE_CLIP
from sa_pipeline.files import file_sha256
from sa_pipeline.schema.ids import recording_id_for
from sa_pipeline.schema.speech import Hints
from sa_pipeline.schema.tables import RECORDINGS
from sa_pipeline.stages import SEGMENT_CLIPS, STAGES
from sa_pipeline.store.registration import Registration


def run_clip(engine: Engine, audio: Path, hints: Hints) -> Making:
    try:
        sha256 = file_sha256(audio)
    except OSError as error:
        raise RecordingError(f"cannot be read: {error.strerror}") from error
    # Data sets put the labels in the file's name, so that stays out of the id.
    recording_id = recording_id_for("clip", sha256)
    registration = Registration(
        recording_id=recording_id, sha256=sha256, outputs={str(audio): ""}, hints=hints
    )
    engine.home.recording_dir(recording_id).mkdir(parents=True, exist_ok=True)
    making = engine.making(registration, Outcome(recording_id))
    making.make(STAGES[:1])
    (recording,) = making.read(RECORDINGS)
    turns = tuple(
        replace(turn, end_time=recording.duration_ms) if turn.end_time == WHOLE_CLIP[1] else turn
        for turn in hints.timeline or ()
    )
    making.subject = making.subject._replace(registration=registration.hinting({"timeline": turns}))
    making.make(stage for stage in STAGES[1:] if stage is not SEGMENT_CLIPS)  # only exports read it
    return making
