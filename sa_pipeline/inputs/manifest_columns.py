"""What a manifest's columns mean, and the options in their cells."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Any

from sa_pipeline.errors import UsageError
from sa_pipeline.inputs.languages import label_language_code, language_code
from sa_pipeline.inputs.tables import Table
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
class Columns:
    path: str
    options: dict[str, str]
    """The column that gives each option."""
    own: tuple[str, ...]

    def options_in(self, cells: Mapping[str, str]) -> dict[str, Any]:
        """A timeline is still its path as typed. None asks for the models' own judgement."""
        said = {option: cells[column] for option, column in self.options.items()}
        return {
            option: _parse(option, text)
            for option, text in said.items()
            if text.lower() not in _BLANKS
        }

    def __str__(self) -> str:
        taken = [f"{self.path} as the recording"]
        taken += [f"{column} as the {option}" for option, column in self.options.items()]
        taken += [f"{', '.join(self.own)} as your own"] if self.own else []
        return "; ".join(taken)


def take_columns(table: Table) -> Columns:
    path = next(name for name in PATH_COLUMNS if name in table.columns)
    options = _option_columns(table)
    own = (name for name in table.columns if name != path and name not in options.values())
    return Columns(path, options, tuple(own))


def speaker_count(text: str) -> int:
    count = number(re.sub(r",0{1,2}$", "", text), "the number of speakers")
    if count < 1 or count % 1:
        raise UsageError(f"the number of speakers must be a whole number from 1, not {text!r}")
    return int(count)


def _parse(option: str, text: str) -> str | int | tuple[str, ...] | None:
    if text.lower() in _AUTOMATIC:
        return None
    if option == "timeline":
        return text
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
