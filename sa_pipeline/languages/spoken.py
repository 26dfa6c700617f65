"""A transcript as it is spoken: its numbers in words, its syllables and its hesitations."""

import re
import unicodedata
from collections.abc import Callable

from sa_pipeline.languages import language_for
from sa_pipeline.languages.figures import FIGURE, Figure
from sa_pipeline.languages.text import unaccented

_NARROW = str.maketrans("０１２３４５６７８９％＄￥", "0123456789%$¥")
_CONTEXT = 24
# Subtitles describe sounds in brackets; nobody says these.
_NOT_SPOKEN = re.compile(r"\[[^\[\]]*\]|<[^<>]*>|【[^【】]*】")
_MAX_UNREAD_SHARE = 0.2
"""A number with several readings counts a syllable a digit, if that is so little of the whole."""


def spoken_text(text: str, language: str | None) -> str | None:
    """None if any number has more than one usual reading, or the language has no reader."""
    own = language_for(language)
    return _read(text, None if own.borrows_numbers else own.read_number)


def count_syllables(text: str, language: str | None) -> int | None:
    """None if any word is in a language whose syllables cannot be counted."""
    own = language_for(language)
    text = _NOT_SPOKEN.sub(" ", unicodedata.normalize("NFKC", text).replace("’", "'"))
    scripts = "".join(each.script for each in own.mixed if each.syllables)
    if not own.syllables or any(map(str.isalpha, re.sub(f"[{scripts}]", "", unaccented(text)))):
        return None
    is_shouted = "".join(re.findall(f"[{own.script}]", text)).isupper()
    text = _read(text, own.read_number) or text
    text = text.lower() if is_shouted else text  # or its short words would pass for initials
    unread = sum(map(str.isdigit, text))
    count = unread + sum(each.syllables(text) for each in own.mixed if each.syllables)
    return count if count and unread <= _MAX_UNREAD_SHARE * count else None


def count_hesitations(text: str, language: str | None) -> int | None:
    """None for a language whose fillers are not known."""
    own = language_for(language)
    if not own.hesitations:
        return None
    marks = "|".join(mark for each in own.mixed for mark in each.hesitations)
    return len(re.findall(marks, text.replace("’", "'"), re.IGNORECASE))


def _read(text: str, read: Callable[[Figure], str | None] | None) -> str | None:
    text = text.translate(_NARROW)
    if any(unicodedata.category(c)[0] == "N" and c not in "0123456789〇" for c in text):
        return None
    parts, position = [], 0
    for match in FIGURE.finditer(text):
        start, end = match.span()
        figure = Figure(
            match[0], text[max(0, start - _CONTEXT) : start], text[end : end + _CONTEXT]
        )
        reading = read(figure) if read and not figure.has_unread_sign else None
        if reading is None:
            return None
        parts += [text[position:start], reading]
        position = end
    return "".join([*parts, text[position:]])
