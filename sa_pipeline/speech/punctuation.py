"""Finishes a turn's text, with the marks that its language adds to Whisper's."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import accumulate, pairwise

from sa_pipeline.languages import language_for
from sa_pipeline.languages.text import confidence_of, text_of
from sa_pipeline.schema.speech import Turn, Word
from sa_pipeline.speech.activity import Activity, Span
from sa_pipeline.speech.words import distribute


def with_words(
    turn: Turn, words: Sequence[Word], activity: Activity, goes_on: bool = False
) -> Turn:
    """Give a turn its finished text, which the words join into exactly."""

    def pauses_in(words: Sequence[Word]) -> Iterable[tuple[int, int]]:
        span = Span(turn.start_time, turn.end_time)
        speech = activity.speech(span) or [span]
        counts = accumulate(map(len, distribute(words, speech)))
        return zip(
            counts, (right.start - left.end for left, right in pairwise(speech)), strict=False
        )

    if words and (punctuated := language_for(turn.language).punctuated):
        words = punctuated(words, pauses_in, goes_on)
    if words:
        words = [replace(words[0], text=words[0].text.lstrip()), *words[1:]]
    confidence = confidence_of(words)
    return replace(turn, text=text_of(words), words=tuple(words), text_confidence=confidence)
