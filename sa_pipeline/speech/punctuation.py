"""Finishes a turn's text. Chinese gets the marks that Whisper leaves out."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

from sa_pipeline.languages.text import (
    CHINESE_LANGUAGES,
    closing_mark,
    confidence_of,
    ends_with_mark,
    has_han,
    in_chinese_style,
    text_of,
    with_mark,
)
from sa_pipeline.schema.speech import Turn, Word
from sa_pipeline.speech.activity import Activity, Span
from sa_pipeline.speech.words import distribute

_TRAILING_PARTICLES = ("的", "吗", "呢", "吧")
COMMA_PAUSE_MS = 300
MIN_CHINESE_SENTENCE = 6
"""Characters. Whisper closes a Chinese phrase wherever the voice rests, so it proves less."""


def with_words(
    turn: Turn, words: Sequence[Word], activity: Activity, goes_on: bool = False
) -> Turn:
    """Give a turn its finished text, which the words join into exactly."""
    if words and turn.language in CHINESE_LANGUAGES and has_han(text_of(words)):
        span = Span(turn.start_time, turn.end_time)
        words = _punctuated(in_chinese_style(words), activity.speech(span) or [span])
        if goes_on:  # a full stop would teach a synthesiser the wrong melody for it
            words = [
                *words[:-1],
                with_mark(replace(words[-1], text=words[-1].text.rstrip("？")), "，"),
            ]
    if words:
        words = [replace(words[0], text=words[0].text.lstrip()), *words[1:]]
    confidence = confidence_of(words)
    return replace(turn, text=text_of(words), words=tuple(words), text_confidence=confidence)


def _punctuated(words: Sequence[Word], speech: Sequence[Span]) -> list[Word]:
    """A comma at each clear pause, a full stop only where the voice stops, and a closing mark."""
    pauses: dict[int, int] = {}
    count = 0
    for share, (left, right) in zip(distribute(words, speech), pairwise(speech), strict=False):
        count += len(share)
        # A particle's times often run into the pause that follows it.
        after = count + (count < len(words) and words[count].text in _TRAILING_PARTICLES)
        pauses[after] = max(pauses.get(after, 0), right.start - left.end)
    marked: list[Word] = []
    for count, word in enumerate(words, start=1):
        is_last, has_pause = count == len(words), pauses.get(count, 0) >= COMMA_PAUSE_MS
        if word.text[-1] == "。" or (
            is_last and (word.text[-1] in "，、" or not ends_with_mark(word))
        ):
            mark = closing_mark([*marked, word])
            is_whole = len(text_of(marked).rpartition("。")[2]) + 1 >= MIN_CHINESE_SENTENCE
            is_closed = is_last or mark == "？" or (has_pause and is_whole)
            word = with_mark(word, mark if is_closed else "，")
        elif has_pause and not ends_with_mark(word):
            word = with_mark(word, "，")
        marked.append(word)
    return marked
