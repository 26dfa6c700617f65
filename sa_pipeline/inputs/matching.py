"""Pairs recordings with the timelines in a file or folder."""

import logging
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from sa_pipeline.errors import UsageError
from sa_pipeline.inputs.discovery import Found, absolute, is_file, walk
from sa_pipeline.inputs.rttm import read_rttm, turns_by_source, without_microphone
from sa_pipeline.inputs.text import fold, listed
from sa_pipeline.inputs.timelines import TIMELINE_SUFFIXES

logger = logging.getLogger(__name__)


def match_timelines(
    timeline: Path, recordings: Sequence[Found], skipping: Sequence[Path]
) -> dict[Path, Path]:
    """The timeline file of each source that has one."""
    if not timeline.exists():
        raise UsageError(f"{timeline}: no such timeline file or folder")
    if not recordings:
        return {}
    if not is_file(timeline):
        matches = match_files(walk(timeline, TIMELINE_SUFFIXES, skipping), recordings)
    elif len(recordings) == 1:
        matches = {recordings[0].source: absolute(timeline)}
    elif timeline.suffix.lower() == ".rttm":
        sources = (item.source for item in recordings)
        named = turns_by_source(timeline, read_rttm(timeline), sources)
        matches = dict.fromkeys(named, absolute(timeline))
    else:
        raise UsageError(
            f"{timeline} is the timeline of one recording, but there are {len(recordings)}; "
            "give a folder of timelines that are named as the recordings are"
        )

    missing = [str(item.source) for item in recordings if item.source not in matches]
    if not matches:
        raise UsageError(
            f"{timeline} has no timeline named for any recording, such as {missing[0]}"
        )
    if missing:
        message = "%s has no timeline for %d of the recordings, so the models will find theirs: %s"
        logger.warning(message, timeline, len(missing), listed(missing))
    return matches


def match_files(candidates: Sequence[Found], recordings: Sequence[Found]) -> dict[Path, Path]:
    by_path, by_name = defaultdict(list), defaultdict(list)
    for file in candidates:
        by_path[fold(file.relative.with_suffix("").as_posix())].append(file.source)
        for name in {file.relative.stem, without_microphone(file.relative.stem)}:
            by_name[fold(name)].append(file.source)

    matches: dict[Path, Path] = {}
    # The surest pairs come first, and what they take is no candidate for a looser match.
    for index, names_for in ((by_path, _own_paths), (by_path, _endings), (by_name, _own_names)):
        taken = set(matches.values())
        free = {name: [f for f in files if f not in taken] for name, files in index.items()}
        owners: dict[Path, Path] = {}
        for item in recordings:
            if item.source in matches:
                continue
            files = next((free[name] for name in names_for(item) if free.get(name)), [])
            if len(files) > 1:
                raise UsageError(f"the timeline of {item.source} could be {files[0]} or {files[1]}")
            if files and owners.setdefault(files[0], item.source) != item.source:
                raise UsageError(
                    f"{files[0]} could be the timeline of {owners[files[0]]} or of {item.source}; "
                    "put each timeline in a subfolder named as its recording's is"
                )
        matches |= {source: file for file, source in owners.items()}
    return matches


def _own_paths(item: Found) -> list[str]:
    return _spellings(item.prefix / item.relative) + _spellings(item.relative)


def _endings(item: Found) -> list[str]:
    parts = item.source.parts
    return [name for start in range(1, len(parts) - 1) for name in _spellings(Path(*parts[start:]))]


def _own_names(item: Found) -> list[str]:
    return [*_spellings(Path(item.source.name)), fold(without_microphone(item.source.stem))]


def _spellings(path: Path) -> list[str]:
    """`talk.srt` and `talk.wav.srt` both belong to `talk.wav`."""
    return [fold(path.with_suffix("").as_posix()), fold(path.as_posix())]
