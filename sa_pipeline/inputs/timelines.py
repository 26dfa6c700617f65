"""A user's timeline, in any format that we read."""

from collections.abc import Callable
from pathlib import Path

from sa_pipeline.errors import UsageError
from sa_pipeline.inputs.cues import Cue, Line, spoken_turns
from sa_pipeline.inputs.json_timelines import note_unread_keys, read_json
from sa_pipeline.inputs.rttm import Rttm, read_rttm, turns_of
from sa_pipeline.schema.speech import Turn

TIMELINE_SUFFIXES = (".json", ".rttm", ".srt", ".vtt")


def read_timeline(
    path: Path,
    recording: Path | None = None,
    rttm: Callable[[Path], Rttm] = read_rttm,
    language: str | None = None,
) -> tuple[Turn, ...]:
    """The turns in file order, with only what was said as their text.

    `recording`, a media file, picks from an RTTM that holds several, and `language` from bilingual
    text. One RTTM may serve thousands of recordings: pass a cached `rttm` to parse it once.
    """
    match path.suffix.lower():
        case ".json":
            records = read_json(path)
            note_unread_keys(path, records)
            return spoken_turns([_cue(record.turn) for record in records], language)
        case ".rttm":
            return turns_of(path, rttm(path), recording)
        case ".srt" | ".vtt" as suffix:
            from sa_pipeline.inputs.subtitles import read_srt, read_vtt

            return spoken_turns(read_srt(path) if suffix == ".srt" else read_vtt(path), language)
    raise UsageError(f"{path}: a timeline's name must end in {', '.join(TIMELINE_SUFFIXES)}")


def _cue(turn: Turn) -> Cue:
    lines = (" ".join(line.split()) for line in (turn.text or "").splitlines())
    return Cue(turn, tuple(Line(line, turn.speaker_id) for line in lines if line))
