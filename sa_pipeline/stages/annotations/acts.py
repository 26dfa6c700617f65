"""What a text shows its speaker to be doing, by its language's cues."""

import re
import unicodedata
from dataclasses import dataclass
from functools import cache

import yaml

from sa_pipeline.config.inference_wording import Act, speech_act_files
from sa_pipeline.config.settings import Settings
from sa_pipeline.errors import UsageError
from sa_pipeline.languages import ASSUMED
from sa_pipeline.languages.text import ABBREVIATIONS, HAN, simplified

_MARKS = str.maketrans("。!…;:、—()’\n\t", "..,,,,,,,'  ")
_QUOTED = re.compile(r'“[^“”]*”|「[^「」]*」|《[^《》]*》|"[^"]*"')
_SPACE_IN_CHINESE = re.compile(f"(?<=[{HAN}]) (?=[{HAN}])")
_SHORTHAND = re.compile(r"(?<!\[)\^|[$~_]")
_MARKED_QUESTION = re.compile(r"(?:\A|(?<=[.?]))[ ,]*+[^.?]++\?")


class _Cues(Settings):
    read_by: tuple[str, ...] = ()
    lead_ins: str = ""
    lead_outs: str = ""
    cues: tuple[dict[Act, str], ...] = ()


@dataclass(frozen=True, slots=True)
class Cued:
    """An act, and where in the text its cue lies."""

    act: Act
    start: int
    end: int


@dataclass(frozen=True, slots=True)
class Reading:
    acts: tuple[Cued, ...]
    """In the order of the text."""
    rest: str
    """The folded text, with commas and full stops in place of the cues."""


def read_acts(text: str, language: str | None) -> Reading:
    rest, found = _folded(text), []
    for act, pattern in _patterns(language or ASSUMED):
        for match in pattern.finditer(rest):
            start, end = match.span()
            rest = rest[:start] + re.sub("[^.]", ",", match[0].replace("?", ".")) + rest[end:]
            if act != "nothing" and end > start:
                found.append(Cued(act, start, end))
    return Reading(tuple(sorted(found, key=lambda cued: cued.start)), rest)


def _folded(text: str) -> str:
    """As the cues expect it. Every character keeps its place."""
    text = _QUOTED.sub(lambda match: "," * len(match[0]), text).translate(_MARKS)
    text = simplified("".join(unicodedata.normalize("NFKC", each).lower()[:1] for each in text))
    short_forms = "|".join(rf"(?<=\b{word.lower()})" for word in ABBREVIATIONS)
    text = re.sub(rf"(?:{short_forms})\.|(?<=\w)\.(?=\w)", " ", text, flags=re.ASCII)
    return _SPACE_IN_CHINESE.sub(",", text.translate(_MARKS))


@cache
def _patterns(language: str) -> list[tuple[Act, re.Pattern[str]]]:
    patterns = [
        (act, _compiled(cue, name))
        for name in _cues(language).read_by or [language]
        for entry in _cues(name).cues
        for act, cue in entry.items()
    ]
    return [*patterns, ("asks", _MARKED_QUESTION)]


@cache
def _cues(language: str) -> _Cues:
    path = speech_act_files().get(language)
    try:
        return _Cues.model_validate(yaml.safe_load(path.read_bytes()) if path else {})
    except (ValueError, yaml.YAMLError) as error:
        raise UsageError(f"{path}: {error}") from error


def _compiled(cue: str, language: str) -> re.Pattern[str]:
    meanings = {
        "^": rf"(?:(?<![^,.?]) *(?:{_cues(language).lead_ins},? *){{0,4}})",
        "$": rf"(?:(?: *{_cues(language).lead_outs}){{0,3}} *(?![^,.?]))",
        "~": r"[^.?]*[.?]?",
        "_": r"[^,.?]*",
    }
    try:
        # ASCII, so that an English word ends where Chinese begins.
        return re.compile(_SHORTHAND.sub(lambda match: meanings[match[0]], cue), re.ASCII)
    except re.error as error:
        raise UsageError(f"{speech_act_files()[language]}: {error.msg} in the cue {cue}") from error
