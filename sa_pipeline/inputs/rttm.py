"""RTTM: who speaks when, for one recording or several."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from pathlib import Path

from sa_pipeline.errors import UsageError
from sa_pipeline.inputs.text import fold, located, read_text
from sa_pipeline.inputs.times import SECOND, checked_span, number, whole
from sa_pipeline.schema.speech import Turn

_OTHER_TYPES = {
    *("SPKR-INFO", "SEGMENT", "NOSCORE", "NO_RT_METADATA", "LEXEME", "NON-LEX", "NON-SPEECH"),
    *("FILLER", "EDIT", "IP", "SU", "CB", "A/P"),
}
_LAYOUT = "SPEAKER RECORDING 1 ONSET DURATION <NA> <NA> NAME <NA> <NA>"

Rttm = Mapping[str, tuple[Turn, ...]]
"""Each recording's turns, by the name that the file gives it."""


def read_rttm(path: Path) -> Rttm:
    turns = defaultdict(list)
    for line_number, line in enumerate(read_text(path).split("\n"), 1):
        fields = line.split()
        if not fields or fields[0].startswith((";", "#")) or fields[0].upper() in _OTHER_TYPES:
            continue
        with located(f"{path}, line {line_number}"):
            turn = _turn(fields)
        turns[_comparable(fields[1])].append(turn)
    return {name: tuple(found) for name, found in turns.items()}


def turns_of(path: Path, rttm: Rttm, source: Path | None) -> tuple[Turn, ...]:
    """A file of one recording serves under any name."""
    if len(rttm) <= 1:
        return next(iter(rttm.values()), ())
    if source and (name := _name_in(rttm, source)):
        return rttm[name]
    wanted = f", but none named {source.stem!r}" if source else ""
    raise UsageError(
        f"{path}: it holds {len(rttm)} recordings ({', '.join(list(rttm)[:5])}){wanted}"
    )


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


def _name_in(rttm: Rttm, source: Path) -> str | None:
    names = map(_comparable, (source.name, source.stem))
    return next((name for name in names if name in rttm), None)


def _comparable(name: str) -> str:
    return "_".join(fold(name).split())


def _turn(fields: list[str]) -> Turn:
    # Older files lack the last field or two; a word in either is the rest of a speaker's name.
    has_split_name = any(field[0].isalpha() and field.upper() != "NA" for field in fields[8:])
    if fields[0].upper() != "SPEAKER" or not 8 <= len(fields) <= 10 or has_split_name:
        raise UsageError(f"expected {_LAYOUT!r}, with no space inside a name")
    onset, duration = number(fields[3], "the onset"), number(fields[4], "the duration")
    span = checked_span(whole(onset * SECOND), whole((onset + duration) * SECOND))
    return Turn(*span, speaker_id=None if fields[7].upper() == "<NA>" else fields[7])
