"""Finds what a turn lacks: its text, its language, or the times of its words."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from sa_pipeline.languages.text import language_by_script
from sa_pipeline.schema.speech import Turn
from sa_pipeline.speech.activity import Span
from sa_pipeline.speech.protocols import TimelineBackend, TimelineInput
from sa_pipeline.speech.text_check import check
from sa_pipeline.speech.text_fitting import best_line, fitted


def completed(
    turns: Sequence[Turn],
    source: TimelineInput,
    backend: Callable[[], TimelineBackend],
    listener: Callable[[], TimelineBackend | None],
) -> list[Turn]:
    """The listener hears a text's audio without knowing the text, so that it can be checked."""
    turns = [replace(turn, language=turn.language or source.hints.language) for turn in turns]
    untimed = [index for index, turn in enumerate(turns) if turn.text and not turn.words]
    if untimed and (ear := listener()):
        blank = [replace(turns[index], text=None) for index in untimed]
        for index, heard in zip(untimed, ear.complete_turns(source, blank), strict=True):
            turns[index] = _timed(turns[index], heard, source)
    turns = [
        replace(turn, language=turn.language or language_by_script(turn.text or ""))
        for turn in turns
    ]
    lacking = [i for i, turn in enumerate(turns) if turn.text is None or turn.language is None]
    if lacking and source.hints.timeline is not None:
        found = backend().complete_turns(source, [turns[index] for index in lacking])
        for index, turn in zip(lacking, found, strict=True):
            turns[index] = turn
    return turns


def _timed(turn: Turn, heard: Turn, source: TimelineInput) -> Turn:
    text = best_line(turn.text or "", heard.words)
    speech = source.activity.sounding(Span(turn.start_time, turn.end_time))
    words = fitted(text, heard.words, speech, heard.language)
    turn = replace(turn, text=text, words=words)
    if turn.language or (check(words, speech).unsupported_share and language_by_script(text)):
        return turn
    return replace(turn, language=heard.language, language_confidence=heard.language_confidence)
