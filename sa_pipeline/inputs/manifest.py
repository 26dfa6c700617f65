"""A table that gives options, and columns of the user's own, for each recording."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from contextlib import nullcontext, suppress
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path, PurePosixPath
from typing import Any

from sa_pipeline.errors import UsageError
from sa_pipeline.inputs.discovery import MEDIA_SUFFIXES, absolute, is_file, walk
from sa_pipeline.inputs.manifest_columns import PATH_COLUMNS, Columns, take_columns
from sa_pipeline.inputs.tables import read_table
from sa_pipeline.inputs.text import fold, located
from sa_pipeline.store.registration import Statement


@dataclass(frozen=True, slots=True)
class ManifestRow:
    place: str = field(compare=False)
    """The file and row, for messages."""
    timeline: Path | None
    options: dict[str, Any]
    """The other hints that the row gives; None asks for the models' own judgement."""
    columns: dict[str, str]

    def statement(self, manifest: Path) -> Statement:
        options = self.options | ({"timeline_path": self.timeline} if self.timeline else {})
        return Statement(
            manifest=str(absolute(manifest)),
            columns=self.columns,
            options={name: str(value) for name, value in options.items()},
        )


class NoSuchFileError(UsageError):
    """A row names a file that is nowhere to be found."""


def read_manifest(
    path: Path, find: Callable[[str], Path], skips_unknown: bool = False
) -> tuple[Columns, dict[Path, ManifestRow]]:
    """How its columns were taken, and each recording's row by its absolute path."""
    table = read_table(path, PATH_COLUMNS)
    with located(path):
        columns = take_columns(table)
        if not table.rows:
            raise UsageError("there are no rows below the header")
    folder = absolute(path).parent

    rows: dict[Path, ManifestRow] = {}
    for row in table.rows:
        place = f"{path}, row {row.number}"
        with located(place), suppress(NoSuchFileError) if skips_unknown else nullcontext():
            if not row.cells[columns.path]:
                raise NoSuchFileError(f"the {columns.path} cell is empty")
            source = find(row.cells[columns.path])
            hints = columns.options_in(row.cells)
            timeline = hints.pop("timeline") if hints.get("timeline") else None
            if "timeline" in hints:
                hints["timeline_path"] = None
            parsed = ManifestRow(
                place,
                absolute(folder / _portable(timeline)) if timeline else None,
                hints,
                {n: row.cells[n].replace("\xa0", " ") for n in columns.own if row.cells[n]},
            )
            if rows.setdefault(source, parsed) != parsed:
                raise UsageError(f"{source} already has other values, in {rows[source].place}")
    return columns, rows


def _portable(text: str) -> str:
    return text.replace("\\", "/")


def file_finder(
    folder: Path,
    inputs: Sequence[Path],
    home: Path,
    known: Callable[[], Iterable[Path]] = tuple,
) -> Callable[[str], Path]:
    """Names are sought among `inputs` first. The `known` files may be gone from the disk."""

    @cache
    def remembered() -> set[Path]:
        return set(known())

    @cache
    def gone() -> dict[str, list[Path]]:
        return _by_ending(path for path in remembered() if not path.exists())

    @cache
    def given() -> dict[str, list[Path]]:
        return _by_ending(inputs)

    @cache
    def nearby() -> dict[str, list[Path]]:
        return _by_ending(item.source for item in walk(folder, MEDIA_SUFFIXES, skipping=[home]))

    def find(text: str) -> Path:
        for spelling in (text, _portable(text)):
            if is_file(folder / spelling):
                return absolute(folder / spelling)
        ending = fold(PurePosixPath(_portable(text)).as_posix())
        exact = absolute(folder / _portable(text))
        if not given().get(ending) and exact in remembered():
            return exact
        if not (matches := given().get(ending) or nearby().get(ending) or gone().get(ending)):
            raise NoSuchFileError(f"no file matches {text!r}; paths count from {folder}")
        if len(matches) > 1:
            raise UsageError(f"{text!r} could be {matches[0]} or {matches[1]}; give its path")
        return matches[0]

    return find


def _by_ending(paths: Iterable[Path]) -> dict[str, list[Path]]:
    """Each file under every ending of its path, with and without the extension."""
    index = defaultdict(list)
    for path in paths:
        parts = fold(path.as_posix()).split("/")
        for start in range(1, len(parts)):
            ending = "/".join(parts[start:])
            for key in {ending, ending.removesuffix(fold(path.suffix))}:
                index[key].append(path)
    return index
