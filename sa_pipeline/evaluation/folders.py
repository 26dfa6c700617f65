"""Reads a benchmark folder, and another system's predictions for any benchmark."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

from sa_pipeline.errors import UsageError
from sa_pipeline.evaluation import sheets
from sa_pipeline.evaluation.benchmark import (
    Benchmark,
    Item,
    Labelled,
    closed_set_notes,
    known_labels,
    labelled_segments,
    listed,
)
from sa_pipeline.inputs.discovery import MEDIA_SUFFIXES, Found, walk
from sa_pipeline.inputs.json_timelines import Record
from sa_pipeline.inputs.matching import match_in_folder
from sa_pipeline.inputs.rttm import read_rttm, turns_by_source
from sa_pipeline.inputs.text import fold
from sa_pipeline.inputs.timelines import TIMELINE_SUFFIXES, read_records

Segments = tuple[Labelled, ...]


def read_folder(
    folder: Path, split: str | None, skipping: Sequence[Path], needs_audio: bool
) -> Benchmark:
    recordings = walk(folder, MEDIA_SUFFIXES, skipping)
    if not recordings and needs_audio:
        raise UsageError(f"{folder} holds no audio; to score files alone, give --predictions")
    recordings = recordings or _named_by_references(folder, skipping)
    references, unused = _read_for(recordings, folder, skipping)
    if not references:
        raise UsageError(
            f"{folder} holds no reference: give each recording a JSON or RTTM file of the same "
            "name, or name a table of labelled clips in place of the folder"
        )
    notes = []
    if lacking := [item.relative for item in recordings if item.source not in references]:
        notes.append(f"left out for want of a reference: {listed(lacking)}")
    if unused:
        notes.append(f"left out for want of a recording: {listed(unused)}")

    recordings = [item for item in recordings if item.source in references]
    rows = sheets.describing_rows(folder, recordings)
    if split is not None:
        splits = [
            rows.get(item.source, {}).get("split") or "".join(item.relative.parts[:-1][:1])
            for item in recordings
        ]
        recordings = sheets.in_split(recordings, splits, split, folder)
    items = []
    for found in recordings:
        cells, name = rows.get(found.source, {}), found.relative.as_posix()
        default_source = found.relative.parent.name or folder.name
        items.append(
            Item(
                name,
                found.source,
                tuple(map(known_labels, references[found.source])),
                {"source": default_source} | sheets.tags_in(cells),
                cluster=name,
                given_language=cells.get("language") or None,
            )
        )
    notes += closed_set_notes(items, folder)
    return Benchmark(folder, split, tuple(items), tuple(notes))


def read_predictions(path: Path, items: Sequence[Item]) -> dict[str, Segments]:
    """Each item's predicted segments, by its name, where it has a file."""
    recordings = [Found(item.audio, Path(item.name)) for item in items]
    if path.is_dir():
        found, _ = _read_for(recordings, path, skipping=[])
    elif not path.exists():
        raise UsageError(f"{path}: no such folder of predictions")
    elif len(items) == 1:
        found = {items[0].audio: labelled_segments(read_records(path, items[0].audio), path)}
    elif path.suffix.lower() == ".rttm":
        found = _from_rttm(path, recordings)
    else:
        raise UsageError(f"{path}: give a folder of files that are named as the recordings are")
    return {item.name: found[item.audio] for item in items if item.audio in found}


def _read_for(
    recordings: Sequence[Found], folder: Path, skipping: Sequence[Path]
) -> tuple[dict[Path, Segments], list[Path]]:
    """Each recording's segments, and the files in the folder that belong to none."""
    files = match_in_folder(folder, recordings, skipping)
    rttm = cache(read_rttm)
    segments = {
        source: labelled_segments(read_records(file, source, rttm), file)
        for source, file in files.items()
    }
    taken, unused = set(files.values()), []
    for file in walk(folder, TIMELINE_SUFFIXES, skipping):
        if file.source in taken:
            continue
        is_rttm = file.source.suffix.lower() == ".rttm"
        waiting = [item for item in recordings if item.source not in segments] if is_rttm else []
        if found := (_from_rttm(file.source, waiting) if waiting else {}):
            segments |= found
        else:
            unused.append(file.relative)
    return segments, unused


def _from_rttm(path: Path, recordings: Sequence[Found]) -> dict[Path, Segments]:
    named = turns_by_source(path, read_rttm(path), (item.source for item in recordings))
    return {source: labelled_segments(map(Record, turns), path) for source, turns in named.items()}


def _named_by_references(folder: Path, skipping: Sequence[Path]) -> list[Found]:
    """Stand-ins for the audio, which scoring another system's files does not need."""
    names: dict[str, Path] = {}
    for file in walk(folder, TIMELINE_SUFFIXES, skipping):
        held = list(read_rttm(file.source)) if file.source.suffix.lower() == ".rttm" else []
        for stem in held if len(held) > 1 else [file.relative.stem]:
            relative = file.relative.parent / f"{stem}{file.relative.suffix}"
            names.setdefault(fold(str(relative.with_suffix(""))), relative)
    return [Found(folder / relative, relative, folder) for relative in names.values()]
