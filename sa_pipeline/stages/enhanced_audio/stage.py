"""The stage `enhanced_audio`."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from sa_pipeline.files import file_sha256
from sa_pipeline.schema import tables
from sa_pipeline.schema.speech import EnhancedAudio
from sa_pipeline.stages.declaration import (
    OFF,
    Backend,
    Display,
    Section,
    Stage,
    Subject,
    in_module,
)
from sa_pipeline.store.audio import name_for_contents

if TYPE_CHECKING:
    from sa_pipeline.stages.work import Work


ENHANCEMENT = Section(
    "enhancement",
    {
        "spectral": Backend("sa_pipeline.models.spectral_denoiser:load"),
        "fullsubnet": in_module("sa_pipeline.models.fullsubnet", "optional", has_options=True),
        "demucs": in_module("sa_pipeline.models.demucs", "optional", has_options=True),
        "none": OFF,
    },
)


def settings(subject: Subject) -> dict[str, Any]:
    return {"speaker_per_channel": subject.registration.hints.speaker_per_channel or None}


def run(work: "Work") -> list[EnhancedAudio]:
    from sa_pipeline.audio.clips import Audio
    from sa_pipeline.stages.enhanced_audio.enhancement import enhance
    from sa_pipeline.stages.timelines.channels import check_channel_count

    channels: Sequence[int | None] = [None]
    if work.settings["speaker_per_channel"]:
        channels = range(work.read(tables.RECORDINGS)[0].channels)
        check_channel_count(len(channels))
    if (enhancer := work.section(ENHANCEMENT).load()) is not None:
        enhance(work.original, work.erased.enhancer(enhancer), work.scratch, channels)
        path, sha256 = name_for_contents(work.scratch, "enhanced", ".flac")
    else:
        path = work.original.path
        sha256 = file_sha256(path)
    audio, stored_path = Audio.open(path), work.home.portable(path)
    return [EnhancedAudio(work.recording_id, stored_path, sha256, audio.frames, audio.sample_rate)]


STAGE = Stage(
    table=tables.ENHANCED_AUDIO,
    version=1,
    inputs=("recordings",),
    sections=(ENHANCEMENT,),
    settings=settings,
    run=run,
    display=Display(
        group="speech",
        preview=("audio_path", "sample_rate", "frames"),
        lineage=dict.fromkeys(("*", "audio_path", "frames"), "recordings.audio_path"),
    ),
)
