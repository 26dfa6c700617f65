"""A table that gives options, and columns of the user's own, for each recording."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches
from functools import cache
from pathlib import Path, PurePosixPath
from typing import Any

from sa_pipeline.errors import UsageError
from sa_pipeline.inputs.discovery import MEDIA_SUFFIXES, absolute, is_file, walk
from sa_pipeline.inputs.languages import label_language_code, language_code
from sa_pipeline.inputs.tables import Table, read_table
from sa_pipeline.inputs.text import fold, located
from sa_pipeline.inputs.times import number
from sa_pipeline.inputs.vocabulary import vocabulary_terms

PATH_COLUMNS = (
    *("path", "file_path", "audio_path", "audio_file_path", "wav_path", "file", "file_name"),
    *("audio", "audio_file", "wav", "recording", "路径", "文件路径", "音频路径", "文件", "文件名"),
    *("音频", "音频文件", "id", "name"),
)
"""If a table has several of these, the first names the recording."""

_OPTION_COLUMNS = {
    "timeline": ("timeline", "timeline_path", "timeline_file", "时间轴", "时间线"),
    "language": ("language", "lang", "语言", "语种"),
    "label_language": ("label_language", "label_lang", "标签语言"),
    "speakers": ("speakers", "num_speakers", "n_speakers", "speaker_count", "说话人数"),
    "speaker_per_channel": ("speaker_per_channel", "one_speaker_per_channel", "分声道"),
    "vocabulary": ("vocabulary", "vocab", "hotwords", "热词", "词表", "词汇表"),
}
_ANSWERS = {
    **dict.fromkeys(("yes", "y", "true", "1", "1.0", "是"), True),
    **dict.fromkeys(("no", "n", "false", "0", "0.0", "否"), False),
}
_BLANKS = {"", "-", "n/a", "#n/a", "na", "nan", "null", "none"}
_AUTOMATIC = {"auto", "unknown"}
_USUAL_SPEAKER_COUNT = re.compile(r"1?\d")


@dataclass(frozen=True, slots=True)
class ManifestRow:
    place: str = field(compare=False)
    """The file and row, for messages."""
    timeline: Path | None
    options: dict[str, Any]
    """The other hints that the row gives; None asks for the models' own judgement."""
    columns: dict[str, str]


def read_manifest(path: Path, inputs: Sequence[Path], home: Path) -> dict[Path, ManifestRow]:
    """Each recording's row, by its absolute path. Names are sought among `inputs` first."""
    table = read_table(path, PATH_COLUMNS)
    path_column = next(name for name in PATH_COLUMNS if name in table.columns)
    with located(path):
        options = _option_columns(table)
        if not table.rows:
            raise UsageError("there are no rows below the header")
    own = [name for name in table.columns if name != path_column and name not in options.values()]
    folder = absolute(path).parent
    find = file_finder(folder, inputs, home)

    rows: dict[Path, ManifestRow] = {}
    for row in table.rows:
        place = f"{path}, row {row.number}"
        said = {option: row.cells[column] for option, column in options.items()}
        said = {option: text for option, text in said.items() if text.lower() not in _BLANKS}
        with located(place):
            if not row.cells[path_column]:
                raise UsageError(f"the {path_column} cell is empty")
            source = find(row.cells[path_column])
            timeline = said.pop("timeline", None)
            hints = {option: _parse(option, text) for option, text in said.items()}
            if timeline and timeline.lower() in _AUTOMATIC:
                timeline = hints["timeline"] = hints["timeline_path"] = None
            parsed = ManifestRow(
                place,
                absolute(folder / _portable(timeline)) if timeline else None,
                hints,
                {name: row.cells[name].replace("\xa0", " ") for name in own if row.cells[name]},
            )
            if rows.setdefault(source, parsed) != parsed:
                raise UsageError(f"{source} already has other values, in {rows[source].place}")
    return rows


def speaker_count(text: str) -> int:
    count = number(re.sub(r",0{1,2}$", "", text), "the number of speakers")
    if count < 1 or count % 1:
        raise UsageError(f"the number of speakers must be a whole number from 1, not {text!r}")
    return int(count)


def _parse(option: str, text: str) -> str | int | tuple[str, ...] | None:
    if text.lower() in _AUTOMATIC:
        return None
    if option == "speakers":
        return speaker_count(text)
    if option == "vocabulary":
        return vocabulary_terms(text)
    if option == "speaker_per_channel":
        if text.lower() not in _ANSWERS:
            raise UsageError(f"speaker_per_channel must be yes or no, not {text!r}")
        return _ANSWERS[text.lower()]
    return language_code(text) if option == "language" else label_language_code(text)


def _option_columns(table: Table) -> dict[str, str]:
    """The column that gives each option."""
    found = {}
    for option, names in _OPTION_COLUMNS.items():
        spellings = {name.replace("_", "") for name in names}
        columns = [name for name in table.columns if name.replace("_", "") in spellings]
        if len(columns) > 1:
            raise UsageError(f"the columns {' and '.join(columns)} both give the {option}")
        if columns:
            found[option] = columns[0]
    for column in table.columns:
        option_meant = None if column in found.values() else _near_miss(column, table)
        if option_meant and option_meant not in found:
            raise UsageError(
                f"the column {column!r} is not an option; did you mean {option_meant!r}? "
                "If it is a column of your own, give it another name"
            )
    return found


def _near_miss(column: str, table: Table) -> str | None:
    if column == "speaker" or (column.startswith("speaker_") and "chan" not in column):
        # A speaker's name or id is a usual column of one's own; small numbers may be counts.
        values = [row.cells[column] for row in table.rows if row.cells[column]]
        are_counts = bool(values) and all(map(_USUAL_SPEAKER_COUNT.fullmatch, values))
        return "speakers" if column == "speaker" and are_counts else None
    alike = [option for option in _OPTION_COLUMNS if abs(len(option) - len(column)) <= 1]
    return next(iter(get_close_matches(column, alike, cutoff=0.8)), None)


def _portable(text: str) -> str:
    return text.replace("\\", "/")


def file_finder(folder: Path, inputs: Sequence[Path], home: Path) -> Callable[[str], Path]:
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
        matches = given().get(ending) or nearby().get(ending)
        if not matches:
            raise UsageError(f"no file matches {text!r}; paths count from {folder}")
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
