"""What the script and the marks of a text say, whatever its language."""

import re
import unicodedata
from collections.abc import Sequence
from functools import cache

from anyascii import anyascii
from opencc import OpenCC

from sa_pipeline.schema.speech import Word

LATIN = "A-Za-z"
HAN = "\u3007\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003134f"
KANA = "\u3040-\u30ff"
HANGUL = "\uac00-\ud7af"
UNSPACED = f"{HAN}{KANA}\u0e00-\u0eff\u1000-\u109f"
"""Scripts that put no space between words."""
OPENERS = "“‘(（「『《¿¡$"
CLOSERS = "\"'”’)）」』》"
BREAK = r"[\s,，、]"
BROKEN_OFF = r"(?:-+\s|—+|…+|\.\.\.)\s*"
ABBREVIATIONS = ("Mr", "Mrs", "Ms", "Dr", "St", "Prof", "vs")

_SPACE_IN_CHINESE = re.compile(rf"(?<=[{HAN}，。？！、；：]) (?=[{HAN}，。？！])")
_SENTENCE_END = re.compile(rf"[.?!。？！…][{CLOSERS}]*$")
_ABBREVIATION = re.compile(rf"\b({'|'.join(ABBREVIATIONS)}|[A-HJ-Z])\.$")


def language_by_script(text: str) -> str | None:
    """None where the script does not tell, as with Latin letters."""
    han, kana, hangul = (len(re.findall(f"[{script}]", text)) for script in (HAN, KANA, HANGUL))
    other_words = len(re.findall(rf"[^\W\d_{HAN}{KANA}{HANGUL}]+", text))
    if han + kana + hangul <= other_words:
        return None
    if hangul > han + kana:
        return "ko"
    return "ja" if kana * 5 > han else "zh"


def has_han(text: str) -> bool:
    return bool(re.search(f"[{HAN}]", text))


def bare(text: str) -> str:
    """Letters and digits alone, for comparing what two texts say."""
    return "".join(character for character in text.casefold() if character.isalnum())


def closed_up(text: str) -> str:
    """Without the spaces that another model leaves in Chinese."""
    return _SPACE_IN_CHINESE.sub("", text)


def unaccented(text: str) -> str:
    letters = (
        each for each in unicodedata.normalize("NFD", text) if not unicodedata.combining(each)
    )
    return unicodedata.normalize("NFC", "".join(letters))


def sound_of(text: str) -> str:
    """In Latin letters, which make Chinese homophones alike and any script's length comparable."""
    return bare(anyascii("".join(c for c in text if unicodedata.category(c)[0] in "LMN")))


def text_of(words: Sequence[Word]) -> str:
    return "".join(word.text for word in words)


def confidence_of(words: Sequence[Word]) -> float | None:
    known = [word.probability for word in words if word.probability is not None]
    return round(sum(known) / len(known), 4) if known else None


def ends_sentence(word: Word) -> bool:
    return bool(_SENTENCE_END.search(word.text)) and not _ABBREVIATION.search(word.text)


def ends_with_mark(word: Word) -> bool:
    return not word.text[-1].isalnum() and word.text[-1] != "%"


def simplified(text: str) -> str:
    """Character for character, so that positions in the text hold."""
    plain, taiwanese = _converter("t2s").convert(text), _converter("tw2s").convert(text)
    if not len(plain) == len(taiwanese) == len(text):
        return "".join(_converter("t2s").convert(character)[:1] or character for character in text)
    # Only Taiwan's table knows when 著 is 着, but it spoils text that is simplified already.
    return "".join(tw if ours == "著" else ours for ours, tw in zip(plain, taiwanese, strict=True))


@cache
def _converter(table: str) -> OpenCC:
    return OpenCC(table)
