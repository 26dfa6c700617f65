"""The stage `segment_clips`."""

from typing import TYPE_CHECKING

from sa_pipeline.schema import tables
from sa_pipeline.schema.speech import SegmentClip
from sa_pipeline.stages.declaration import Display, Stage
from sa_pipeline.stages.timelines.stage import SPAN

if TYPE_CHECKING:
    from sa_pipeline.stages.work import Work


def run(work: "Work") -> list[SegmentClip]:
    from sa_pipeline.speech.clips import cut_clips

    (recording,), (enhanced,) = work.read(tables.RECORDINGS), work.read(tables.ENHANCED_AUDIO)
    return cut_clips(work.read(tables.TIMELINES), recording, enhanced)


STAGE = Stage(
    table=tables.SEGMENT_CLIPS,
    version=1,
    inputs=("recordings", "enhanced_audio", "timelines"),
    run=run,
    display=Display(
        group="speech",
        preview=("segment_id", "original_start", "original_end", "original_sample_rate"),
        lineage={"*": f"{SPAN} recordings.audio_path enhanced_audio.audio_path"},
    ),
)
