"""The stage `recordings`."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

from sa_pipeline.schema import tables
from sa_pipeline.schema.speech import Entry, Recording
from sa_pipeline.stages.declaration import (
    Display,
    Stage,
)
from sa_pipeline.store.registration import Registration

if TYPE_CHECKING:
    from sa_pipeline.stages.work import Work


def source_settings(registration: Registration) -> dict[str, Any]:
    return registration.model_dump(include={"sha256", "columns"}) | {"path": registration.path}


def run(work: "Work") -> list[Recording]:
    from sa_pipeline.stages.recordings.decoding import stored_recording

    return [described(stored_recording(work), work.registration)]


def described(recording: Recording, registration: Registration) -> Recording:
    metadata = tuple(Entry(*item) for item in sorted(registration.columns.items()))
    return replace(recording, path=registration.path, metadata=metadata)


STAGE = Stage(
    table=tables.RECORDINGS,
    version=2,
    settings=lambda subject: source_settings(subject.registration),
    run=run,
    display=Display(
        group="speech",
        preview=("path", "codec", "sample_rate", "channels", "duration_ms", "metadata"),
        figures={"audio_seconds": "SUM(duration_ms)::DOUBLE / 1000"},
    ),
)
