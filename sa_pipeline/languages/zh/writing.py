"""How Mandarin is written here: simplified, and with the marks that Whisper leaves out."""

import re
from collections.abc import Sequence
from dataclasses import replace

from sa_pipeline.languages import Pauses
from sa_pipeline.languages.text import ends_with_mark, has_han, simplified, text_of
from sa_pipeline.schema.speech import Word

COMMA_PAUSE_MS = 300
MIN_CHINESE_SENTENCE = 6
"""Characters. Whisper closes a Chinese phrase wherever the voice rests, so it proves less."""

_TRAILING_PARTICLES = ("的", "吗", "呢", "吧")
_FULL_WIDTH = str.maketrans(",.?!:;﹐﹔﹖﹗", "，。？！：；，；？！")
_TRAILING_MARKS = re.compile(r"(?<!\.)[,.?!:;﹐﹔﹖﹗]$")
_ASKING = "(?<!没)(?<!没有)(什么|怎么样?|哪[里儿]?|谁|多少)(?![都也])"
_QUESTION = re.compile(
    rf"(吗|(?<![什怎这那多要])么|[你您他她我]们?呢|是不是|对不对|好不好|{_ASKING}(.*呢)?)$"
)


def punctuated(words: Sequence[Word], pauses_in: Pauses, goes_on: bool) -> Sequence[Word]:
    """A comma at each clear pause, a full stop only where the voice stops, and a closing mark."""
    if not has_han(text_of(words)):
        return words
    words = _restyled(words)
    # A particle's times often run into the pause that follows it.
    pauses = {
        count + (count < len(words) and words[count].text in _TRAILING_PARTICLES)
        for count, pause_ms in pauses_in(words)
        if pause_ms >= COMMA_PAUSE_MS
    }
    marked: list[Word] = []
    for count, word in enumerate(words, start=1):
        is_last, has_pause = count == len(words), count in pauses
        if word.text[-1] == "。" or (
            is_last and (word.text[-1] in "，、" or not ends_with_mark(word))
        ):
            mark = _closing_mark([*marked, word])
            is_whole = len(text_of(marked).rpartition("。")[2]) + 1 >= MIN_CHINESE_SENTENCE
            is_closed = is_last or mark == "？" or (has_pause and is_whole)
            word = _with_mark(word, mark if is_closed else "，")
        elif has_pause and not ends_with_mark(word):
            word = _with_mark(word, "，")
        marked.append(word)
    if goes_on:  # a full stop would teach a synthesiser the wrong melody for it
        marked[-1] = _with_mark(replace(marked[-1], text=marked[-1].text.rstrip("？")), "，")
    return marked


def _restyled(words: Sequence[Word]) -> list[Word]:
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
                styled[-1] = _with_mark(previous, "，")  # Whisper's usual stand-in for a comma
            if has_han(text) or not previous.text[-1].isascii():
                text = text.lstrip()
        styled.append(replace(word, text=text))
    return styled


def _with_mark(word: Word, mark: str) -> Word:
    """End a Chinese word in this mark, in place of any comma or full stop."""
    return replace(word, text=word.text.rstrip("，。、") + mark)


def _closing_mark(words: Sequence[Word]) -> str:
    clause = re.split("[，。？！；]", text_of(words).rstrip("，。、"))[-1]
    return "？" if _QUESTION.search(clause) else "。"
