"""What the script of a text says, and how Chinese is written here."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import replace
from functools import cache

from anyascii import anyascii
from opencc import OpenCC

from sa_pipeline.schema.speech import Word

HAN = "\u3007\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003134f"
KANA = "\u3040-\u30ff"
HANGUL = "\uac00-\ud7af"
UNSPACED = f"{HAN}{KANA}\u0e00-\u0eff\u1000-\u109f"
"""Scripts that put no space between words."""
CHINESE_LANGUAGES = ("zh", "yue")
OPENERS = "“‘(（「『《¿¡$"
CLOSERS = "\"'”’)）」』》"

_FULL_WIDTH = str.maketrans(",.?!:;﹐﹔﹖﹗", "，。？！：；，；？！")
_TRAILING_MARKS = re.compile(r"(?<!\.)[,.?!:;﹐﹔﹖﹗]$")
_SENTENCE_END = re.compile(rf"[.?!。？！…][{CLOSERS}]*$")
_ABBREVIATION = re.compile(r"\b(Mr|Mrs|Ms|Dr|St|Prof|vs|[A-HJ-Z])\.$")
_ASKING = "(?<!没)(?<!没有)(什么|怎么样?|哪[里儿]?|谁|多少)(?![都也])"
_QUESTION = re.compile(
    rf"(吗|(?<![什怎这那多要])么|[你您他她我]们?呢|是不是|对不对|好不好|{_ASKING}(.*呢)?)$"
)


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


def in_chinese_style(words: Sequence[Word]) -> list[Word]:
    """Simplified, with full-width marks, and spaces only between words in other scripts."""
    characters = simplified(text_of(words))
    styled: list[Word] = []
    position = 0
    for word in words:
        text = characters[position : position + len(word.text)]
        position += len(word.text)
        text = _TRAILING_MARKS.sub(lambda mark: mark[0].translate(_FULL_WIDTH), text)
        if styled and text.startswith(" "):
            previous = styled[-1]
            if has_han(text) and has_han(previous.text[-1]):
                styled[-1] = with_mark(previous, "，")  # Whisper's usual stand-in for a comma
            if has_han(text) or not previous.text[-1].isascii():
                text = text.lstrip()
        styled.append(replace(word, text=text))
    return styled


def with_mark(word: Word, mark: str) -> Word:
    """End a Chinese word in this mark, in place of any comma or full stop."""
    return replace(word, text=word.text.rstrip("，。、") + mark)


def closing_mark(words: Sequence[Word]) -> str:
    clause = re.split("[，。？！；]", text_of(words).rstrip("，。、"))[-1]
    return "？" if _QUESTION.search(clause) else "。"


@cache
def _converter(table: str) -> OpenCC:
    return OpenCC(table)
