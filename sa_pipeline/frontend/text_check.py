"""Whether a text matches its audio: speech that no word covers, words that no speech supports."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from sa_pipeline.frontend.activity import Span
from sa_pipeline.frontend.text import sound_of
from sa_pipeline.schema.speech import Transcript, Word

SURE_TEXT = 0.8
"""Below this confidence a recogniser's text is doubtful."""
UNSUPPORTED = 0.0
"""The probability of a word that the audio contradicts."""
LATE_END_MS = 150
"""A voice goes on about this long after the end that Whisper gives its word."""
MIN_UNCOVERED_MS = 250
RUSHED_LETTERS = 12
FASTEST_LETTER_MS = 25
"""Nobody keeps this pace for so many letters, about four syllables."""


class Findings(NamedTuple):
    uncovered_ms: int
    unsupported_share: float


def check(words: Sequence[Word], speech: Sequence[Span]) -> Findings:
    """Of ordered words, and the stretches in which the VAD hears speech."""
    letters = [len(sound_of(word.text)) for word in words]
    unsupported = {index for index, word in enumerate(words) if word.probability == UNSUPPORTED}
    unsupported.update(_rushed(words, letters))
    share = sum(letters[index] for index in unsupported) / max(sum(letters), 1)
    return Findings(uncovered_ms(words, speech), round(share, 4))


def uncovered_ms(words: Sequence[Word], speech: Sequence[Span]) -> int:
    return sum(gap.duration for gap in uncovered(words, speech))


def uncovered(words: Sequence[Word], speech: Sequence[Span]) -> Iterator[Span]:
    starts = [*(word.start_time for word in words), *(span.end for span in speech[-1:])]
    ends = [0, *(word.end_time + LATE_END_MS for word in words)]
    for start, end in zip(ends, starts, strict=False):
        for span in speech if end - start >= MIN_UNCOVERED_MS else ():
            if span.shared_with(Span(start, end)) >= MIN_UNCOVERED_MS:
                yield Span(max(start, span.start), min(end, span.end))


def _rushed(words: Sequence[Word], letters: Sequence[int]) -> Iterator[int]:
    for first in range(len(words)):
        count = spoken_ms = 0
        for last in range(first, len(words)):
            count += letters[last]
            spoken_ms += words[last].end_time - words[last].start_time
            if count >= RUSHED_LETTERS:
                if spoken_ms < count * FASTEST_LETTER_MS:
                    yield from range(first, last + 1)
                break


def speech_of(transcript: Transcript) -> list[Span]:
    return [Span(each.start_time, each.end_time) for each in transcript.speech]


def checked(transcript: Transcript) -> Transcript:
    """With what the check finds. A text without word times cannot be checked."""
    if sound_of(transcript.text) and not transcript.words:
        return replace(transcript, uncovered_ms=None, unsupported_share=None)
    return replace(transcript, **check(transcript.words, speech_of(transcript))._asdict())


def mismatch(transcript: Transcript) -> str | None:
    if transcript.unsupported_share:
        return f"the audio does not support {transcript.unsupported_share:.0%} of the text"
    if transcript.uncovered_ms:
        return f"{transcript.uncovered_ms} ms of speech has no words"
    return None


def is_doubtful(transcript: Transcript) -> bool:
    confidence = transcript.text_confidence
    is_unsure = confidence is not None and confidence < SURE_TEXT
    return is_unsure or not sound_of(transcript.text) or mismatch(transcript) is not None
