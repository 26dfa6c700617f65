"""A transcript with its numbers written as they are spoken."""

import unicodedata

from sa_pipeline.languages.spoken import chinese, english
from sa_pipeline.languages.spoken.figures import FIGURE, Figure

_READERS = {"zh": chinese.read, "en": english.read}
_NARROW = str.maketrans("０１２３４５６７８９％＄￥", "0123456789%$¥")
_CONTEXT = 24


def spoken_text(text: str, language: str | None) -> str | None:
    """None if any number has more than one usual reading, or the language has no reader."""
    text = text.translate(_NARROW)
    if any(unicodedata.category(c)[0] == "N" and c not in "0123456789〇" for c in text):
        return None
    read = _READERS.get(language or "")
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
