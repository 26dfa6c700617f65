"""RTTM: who speaks when, for one recording or several."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path

from sa_pipeline.errors import UsageError
from sa_pipeline.inputs.discovery import MEDIA_SUFFIXES
from sa_pipeline.inputs.naming import letters
from sa_pipeline.inputs.text import fold, listed, located, read_text, snake_case, without_controls
from sa_pipeline.inputs.times import check_spans, has_length, number, turn_between
from sa_pipeline.schema.ids import HASH_DIGITS, recording_id_for
from sa_pipeline.schema.speech import Turn

_OTHER_TYPES = {
    *("SPKR-INFO", "SEGMENT", "NOSCORE", "NO_RT_METADATA", "LEXEME", "NON-LEX", "NON-SPEECH"),
    *("FILLER", "EDIT", "IP", "SU", "CB", "A/P"),
}
_LAYOUT = "SPEAKER RECORDING 1 ONSET DURATION <NA> <NA> NAME <NA> <NA>"
# What diarizers write when they are not told the recording's name.
_NO_NAMES = {"", "na", "none", "unknown", "waveform", "stream", "audio", "file", "uri"}

Rttm = Mapping[str, tuple[Turn, ...]]
"""Each recording's turns, by the name that the file gives it."""


def read_rttm(path: Path) -> Rttm:
    return read_by_recording(path, _turn)


def read_by_recording(path: Path, parse: Callable[[list[str]], tuple[str, Turn] | None]) -> Rttm:
    """Any of NIST's formats, in which each line names its recording."""
    turns: dict[int, Turn] = {}
    by_name = defaultdict(list)
    for line_number, line in enumerate(without_controls(read_text(path)).split("\n"), 1):
        fields = line.split()
        with located(f"{path}, line {line_number}"):
            if fields and not fields[0].startswith((";", "#")) and (parsed := parse(fields)):
                name, turns[line_number] = parsed
                by_name[_comparable(name)].append(turns[line_number])
    check_spans(path, "line", turns)
    return {name: tuple(filter(has_length, found)) for name, found in by_name.items()}


def turns_of(path: Path, rttm: Rttm, source: Path | None) -> tuple[Turn, ...]:
    if not rttm:
        return ()
    if len(rttm) == 1:
        [(only, turns)] = rttm.items()
        if source and not _may_name(only, source):
            raise UsageError(
                f"{path}: its turns are of the recording {only!r}, not of {source.name}; if they "
                f"are the same, write {'_'.join(source.stem.split())!r} for it in each line"
            )
        return turns
    if source and (name := _name_in(rttm, source)):
        return rttm[name]
    wanted = f", but none named {source.stem!r}" if source else ""
    raise UsageError(f"{path}: it holds {len(rttm)} recordings ({listed(list(rttm))}){wanted}")


def turns_by_source(
    path: Path, rttm: Rttm, sources: Iterable[Path]
) -> dict[Path, tuple[Turn, ...]]:
    """For those of the media files that it names."""
    owners: dict[str, Path] = {}
    for source in sources:
        name = _name_in(rttm, source)
        if name and owners.setdefault(name, source) != source:
            raise UsageError(f"{path}: {name!r} could be {owners[name]} or {source}")
    return {source: rttm[name] for name, source in owners.items()}


def without_microphone(stem: str) -> str:
    """AliMeeting and AMI name a meeting's audio for its microphones too, but not its reference."""
    return re.sub(r"(?i)(?:_MS\d+|\.Mix-(?:Headset|Lapel)|\.Array\d-\d+)$", "", stem)


def _name_in(rttm: Rttm, source: Path) -> str | None:
    names = map(_comparable, (source.name, source.stem, without_microphone(source.stem)))
    return next((name for name in names if name in rttm), None)


def _may_name(name: str, source: Path) -> bool:
    """Looser than `_name_in`, since this file was already chosen for this recording."""
    if source.suffix.lower() in (".rttm", ".stm", ".textgrid"):
        return True  # scoring without audio, where the reference stands in for the recording
    if name == recording_id_for(source.stem, name[-HASH_DIGITS:]):
        return True  # our own export, whatever the hash: a converted copy has the same turns
    file = Path(name.replace("\\", "/"))
    # Corpora add the microphone after a dot: ES2002a.Mix-Headset.wav is ES2002a.
    meeting = without_microphone(re.split(r"\.(?=[^\W\d])", source.stem)[0])
    own = (source.name, source.stem, meeting)
    given = (file.name, file.stem) if file.suffix in MEDIA_SUFFIXES else (file.name,)
    return letters(name) in _NO_NAMES or any(
        snake_case(fold(one)) == snake_case(fold(other)) for one in given for other in own
    )


def _comparable(name: str) -> str:
    return "_".join(fold(name).split())


def _turn(fields: list[str]) -> tuple[str, Turn] | None:
    if fields[0].upper() in _OTHER_TYPES:
        return None
    # Older files lack the last field or two; a word in either is the rest of a speaker's name.
    has_split_name = any(field[0].isalpha() and field.upper() != "NA" for field in fields[8:])
    if fields[0].upper() != "SPEAKER" or not 8 <= len(fields) <= 10 or has_split_name:
        raise UsageError(f"expected {_LAYOUT!r}, with no space inside a name")
    onset, duration = number(fields[3], "the onset"), number(fields[4], "the duration")
    speaker = None if fields[7].upper() == "<NA>" else fields[7]
    return fields[1], turn_between(onset, onset + duration, speaker)
