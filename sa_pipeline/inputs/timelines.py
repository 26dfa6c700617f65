"""A user's timeline or reference, in any format that we read."""

from collections.abc import Callable
from pathlib import Path

from sa_pipeline.errors import UsageError
from sa_pipeline.inputs.json_timelines import Record, read_json
from sa_pipeline.inputs.rttm import Rttm, read_rttm, turns_of
from sa_pipeline.schema.speech import Turn

TIMELINE_SUFFIXES = (".json", ".rttm", ".srt", ".vtt")


def read_timeline(
    path: Path, recording: Path | None = None, rttm: Callable[[Path], Rttm] = read_rttm
) -> tuple[Turn, ...]:
    """The turns in file order. `recording`, a media file, picks from an RTTM that holds several.

    One RTTM may serve thousands of recordings: pass a cached `rttm` to parse it once.
    """
    return tuple(record.turn for record in read_records(path, recording, rttm))


def read_records(
    path: Path, recording: Path | None = None, rttm: Callable[[Path], Rttm] = read_rttm
) -> tuple[Record, ...]:
    """As `read_timeline`, with each JSON record's other keys beside its turn."""
    match path.suffix.lower():
        case ".json":
            return read_json(path)
        case ".rttm":
            turns = turns_of(path, rttm(path), recording)
        case ".srt" | ".vtt" as suffix:
            from sa_pipeline.inputs.subtitles import read_srt, read_vtt

            turns = read_srt(path) if suffix == ".srt" else read_vtt(path)
        case _:
            raise UsageError(
                f"{path}: a timeline's name must end in {', '.join(TIMELINE_SUFFIXES)}"
            )
    return tuple(map(Record, turns))
