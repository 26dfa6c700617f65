"""Turns Whisper's tokens into words, and shares the words among stretches of speech."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

from sa_pipeline.languages.text import OPENERS, UNSPACED, bare, ends_with_mark, has_han
from sa_pipeline.models.whisper import Token
from sa_pipeline.schema.speech import Word
from sa_pipeline.speech.activity import Span

_UNSPACED = re.compile(f"[{UNSPACED}]")

EARLY_END_MS = 200
"""Whisper ends a word up to this long before the VAD hears the pause."""
FIRST_WORD_MS = 100
MARK_BONUS_MS = 180
MIN_LOOP_WORDS = 6
MAX_LOOP_PERIOD = 24
MIN_WORD_MS = 70


def words_from(tokens: Sequence[Token]) -> list[Word]:
    """Chinese phrases that Whisper only closed with a timestamp get a full stop."""
    groups: list[list[Token]] = []
    for token in (token for token in tokens if token.text):
        if not groups or _starts_word(groups[-1], token):
            groups.append([])
        groups[-1].append(token)
    words = []
    for group in groups:
        # Marks take up the pause that follows, and are a matter of taste rather than of hearing.
        if spoken := [token for token in group if bare(token.text)]:
            text = "".join(token.text for token in group).rstrip()
            if group[-1].ends_phrase and has_han(text[-1]):
                text += "。"
            end = spoken[-1].end_time
            start = max(spoken[0].start_time, end - _longest_ms(text))
            probability = sum(token.probability for token in spoken) / len(spoken)
            words.append(Word(text, start, end, round(min(probability, 1.0), 4)))
    return words


def _starts_word(group: Sequence[Token], token: Token) -> bool:
    before = "".join(earlier.text for earlier in group)
    if not bare(before):
        return False
    if token.text[0] in OPENERS:
        return True
    if token.text[0].isspace():
        return bool(bare(token.text)) or token.text.strip() in f'"{OPENERS}'
    if not bare(token.text):
        return False
    return bool(_UNSPACED.search(before + token.text)) or before[-1] in "，。？！、"


def _longest_ms(text: str) -> int:
    """The alignment gives a word all the time since the last, pauses and skipped speech too."""
    return 200 + sum(250 if _UNSPACED.match(c) else 400 if c.isdigit() else 90 for c in bare(text))


def without_loops(words: Sequence[Word]) -> list[Word]:
    """Drop repeats that come faster than anyone speaks. Real repeats take time, and stay."""
    keys = [bare(word.text) for word in words]
    kept: list[Word] = []
    index = 0
    while index < len(words):
        for period in range(1, min(MAX_LOOP_PERIOD, index) + 1):
            end = index
            while end < len(words) and keys[end] == keys[end - period]:
                end += 1
            end -= (end - index) % period
            rushed = sum(w.end_time - w.start_time < MIN_WORD_MS for w in words[index:end])
            if end - index >= MIN_LOOP_WORDS and rushed * 2 > end - index:
                index = end
                break
        else:
            kept.append(words[index])
            index += 1
    return kept


def distribute(words: Sequence[Word], spans: Sequence[Span]) -> list[list[Word]]:
    """Give each of the ordered stretches of speech its words.

    Word times are rough, so each pause goes to the nearest gap between words, and to a
    punctuation mark if one is nearly as close.
    """
    if not words:
        return [[] for _ in spans]
    gaps = [
        Span(0, words[0].start_time),
        *(Span(left.end_time, right.start_time) for left, right in pairwise(words)),
        Span(words[-1].end_time, max(words[-1].end_time, spans[-1].end)),
    ]
    bonuses = [0, *(MARK_BONUS_MS * ends_with_mark(word) for word in words)]
    cuts = [0]
    for left, right in pairwise(spans):
        earliest, latest = left.end - EARLY_END_MS, right.start - FIRST_WORD_MS
        costs = [
            max(0, earliest - gap.end, gap.start - latest) - bonus + abs(gap.start - left.end) / 50
            for gap, bonus in zip(gaps, bonuses, strict=True)
        ]
        cuts.append(min(range(cuts[-1], len(gaps)), key=costs.__getitem__))
    return [list(words[first:last]) for first, last in pairwise([*cuts, len(words)])]


def placed(words: Sequence[Word], span: Span, shift_ms: int = 0) -> list[Word]:
    """Move the words, and hold their times inside the span."""

    def inside(time: int) -> int:
        return min(max(time + shift_ms, span.start), span.end)

    return [replace(w, start_time=inside(w.start_time), end_time=inside(w.end_time)) for w in words]
