"""What a text shows its speaker to be doing, by the cues in `assets_config/speech_acts.yaml`."""

import re
import unicodedata
from dataclasses import dataclass
from functools import cache

from sa_pipeline.config.inference_wording import ACTS_FILE, Act, LanguageCues, act_cues
from sa_pipeline.errors import UsageError
from sa_pipeline.languages.text import HAN, simplified

_MIXED_LANGUAGES = ("en", "zh")
"""Either turns up inside the other, so a text in one is read with the cues of both."""

_MARKS = str.maketrans("。!…;:、—()’\n\t", "..,,,,,,,'  ")
_QUOTED = re.compile(r'“[^“”]*”|「[^「」]*」|《[^《》]*》|"[^"]*"')
_SPACE_IN_CHINESE = re.compile(f"(?<=[{HAN}]) (?=[{HAN}])")
_SHORTHAND = re.compile(r"(?<!\[)\^|[$~_]")
_MARKED_QUESTION = re.compile(r"(?:\A|(?<=[.?]))[ ,]*+[^.?]++\?")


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
    for act, pattern in _cues(language):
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
    short_forms = "|".join(rf"(?<=\b{re.escape(word)})" for word in act_cues().abbreviations)
    text = re.sub(rf"(?:{short_forms})\.|(?<=\w)\.(?=\w)", " ", text, flags=re.ASCII)
    return _SPACE_IN_CHINESE.sub(",", text.translate(_MARKS))


@cache
def _cues(language: str | None) -> list[tuple[Act, re.Pattern[str]]]:
    known = act_cues().languages
    names = _MIXED_LANGUAGES if language in (*_MIXED_LANGUAGES, None) else (language,)
    cues = [
        (act, _compiled(cue, known[name]))
        for name in names
        if name in known
        for entry in known[name].cues
        for act, cue in entry.items()
    ]
    return [*cues, ("asks", _MARKED_QUESTION)]


def _compiled(cue: str, language: LanguageCues) -> re.Pattern[str]:
    meanings = {
        "^": rf"(?:(?<![^,.?]) *(?:{language.lead_ins},? *){{0,4}})",
        "$": rf"(?:(?: *{language.lead_outs}){{0,3}} *(?![^,.?]))",
        "~": r"[^.?]*[.?]?",
        "_": r"[^,.?]*",
    }
    try:
        # ASCII, so that an English word ends where Chinese begins.
        return re.compile(_SHORTHAND.sub(lambda match: meanings[match[0]], cue), re.ASCII)
    except re.error as error:
        raise UsageError(f"assets_config/{ACTS_FILE}: {error.msg} in the cue {cue}") from error
