"""The one normalisation that reference and prediction both pass before their text is compared."""

import re
import unicodedata

from num2words import CONVERTER_CLASSES

from sa_pipeline.languages import ASSUMED, language_for
from sa_pipeline.languages.figures import spelled
from sa_pipeline.languages.text import HAN, has_han

VERSION = 1
"""Raise it with any change that moves a score, so that older baselines stop comparing."""

WORD = re.compile(f"[{HAN}]|[^ {HAN}]+")
"""In normalised text. A Chinese character counts as one."""

_TAG = re.compile(r"<[^<>]{1,30}>|\[[^\[\]]{1,30}\]")
_TITLES = {"mr": "mister", "mrs": "missus", "dr": "doctor", "ok": "okay"}
_SPACE_BY_HAN = re.compile(f" (?=[{HAN}])|(?<=[{HAN}]) ")


def normalise(text: str, language: str | None) -> str:
    """Lower-case words with single spaces. `language` is the reference's, for both sides."""
    text = _TAG.sub(" ", unicodedata.normalize("NFKC", text)).casefold()
    own = language_for(language or ASSUMED).of_text(text)
    if has_han(text) and HAN not in own.script:
        own = language_for("zh")
    if own.for_scoring:
        text = own.for_scoring(text)
    elif own.code in CONVERTER_CLASSES:
        text = re.sub("[0-9]+", lambda match: f" {spelled(match[0], own.code)} ", text)
    text = re.sub("['’‘ʼ`]", "", text)
    words = "".join(c if unicodedata.category(c)[0] in "LMN" else " " for c in text).split()
    text = " ".join(_TITLES.get(word, word) for word in words)
    return _SPACE_BY_HAN.sub("", re.sub(r"\b(hundred|thousand) and\b", r"\1", text))
