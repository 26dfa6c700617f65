"""A reference or a prediction: any timeline, or the TextGrid, STM and UEM files of a benchmark."""

import re
from pathlib import Path

from praatio.utilities.errors import ParsingError
from praatio.utilities.textgrid_io import parseTextgridStr

from sa_pipeline.errors import UsageError
from sa_pipeline.inputs.json_timelines import Record, read_json
from sa_pipeline.inputs.rttm import Rttm, read_by_recording, read_rttm, turns_of
from sa_pipeline.inputs.text import located, read_text
from sa_pipeline.inputs.timelines import TIMELINE_SUFFIXES, read_timeline
from sa_pipeline.inputs.times import check_spans, has_length, turn_between
from sa_pipeline.schema.speech import Turn

REFERENCE_SUFFIXES = (*TIMELINE_SUFFIXES, ".stm", ".textgrid")
SHARED_SUFFIXES = (".stm", ".rttm")
"""One such file can hold several recordings."""
IGNORED = "ignore_time_segment_in_scoring"
"""The text of a stretch that is not scored."""

# AISHELL-4 gives sounds that are no speech an interval of their own.
_NO_SPEECH = re.compile(r"(?:\s|<sil>|<%>|<\$>)*")


def read_records(path: Path, recording: Path | None = None) -> list[Record]:
    """A JSON record stays as written, with its other keys beside its turn."""
    suffix = path.suffix.lower()
    if suffix == ".json":
        return list(read_json(path))
    if suffix in SHARED_SUFFIXES:
        return list(map(Record, turns_of(path, read_shared(path), recording)))
    return list(map(Record, _read_textgrid(path) if suffix == ".textgrid" else read_timeline(path)))


def read_shared(path: Path) -> Rttm:
    parse = {".stm": _stm_turn, ".uem": _uem_turn}.get(path.suffix.lower())
    return read_by_recording(path, parse) if parse else read_rttm(path)


def _read_textgrid(path: Path) -> list[Turn]:
    """Each interval tier is a speaker."""
    try:
        # The parser drops the last interval of a short TextGrid that lacks the last line break.
        tiers = parseTextgridStr(read_text(path).strip() + "\n")["tiers"]
    except (ParsingError, ValueError, LookupError, AttributeError, TypeError) as error:
        raise UsageError(f"{path}: not a whole TextGrid in one of Praat's text formats") from error
    turns = []
    for tier in (tier for tier in tiers if tier["class"] == "IntervalTier"):
        with located(f"{path}, tier {tier['name']!r}"):
            if tier["name"].lower().endswith(("words", "phones")):
                raise UsageError("each tier is taken for a speaker, so leave this one out")
            turns += [
                turn_between(start, end, tier["name"].strip(), text)
                for start, end, text in tier["entries"]
                if not _NO_SPEECH.fullmatch(text)
            ]
    check_spans(path, "interval", dict(enumerate(turns, 1)))
    return list(filter(has_length, turns))


def _stm_turn(fields: list[str]) -> tuple[str, Turn] | None:
    if len(fields) < 5:
        raise UsageError("expected 'RECORDING CHANNEL SPEAKER START END TEXT'")
    recording, _, speaker, start, end, *words = fields
    text = re.sub(r"^<[^<>\s]*>\s*", "", " ".join(words))
    if text.lower() == IGNORED:
        return recording, turn_between(start, end, None, IGNORED)
    is_gap = speaker.lower() == "inter_segment_gap"
    return None if is_gap else (recording, turn_between(start, end, speaker, text or None))


def _uem_turn(fields: list[str]) -> tuple[str, Turn]:
    if len(fields) != 4:
        raise UsageError("expected 'RECORDING CHANNEL START END'")
    return fields[0], turn_between(fields[2], fields[3])
