"""The transcript with tags for pauses and vocal events. Without the tags it is the text again."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence

from sa_pipeline.config.wording import Wording
from sa_pipeline.models.protocols import MIN_EVENT_SCORE
from sa_pipeline.schema.priors import SoundEvent
from sa_pipeline.schema.speech import Word
from sa_pipeline.schema.state import SegmentState
from sa_pipeline.speech.text_check import UNSUPPORTED

MIN_TAGGED_PAUSE_MS = 300
MOST_SPEECH_UNDER_A_TAG_MS = 1300
"""An event that spans more speech than this has no one place among the words."""
LONGEST_WORD_MS = 400
"""A longer word has been stretched over what lies beside it."""
_INSIDE_A_WORD = re.compile(
    r"(?<=[A-Za-z0-9])(?:['’-]?[A-Za-z0-9]|[.,:][0-9])|(?<=[0-9][.,:])[0-9]"
)


def tag_paralanguage(state: SegmentState, vocal_events: Collection[str], wording: Wording) -> str:
    """`vocal_events` are the classes that passed review; other detections get no tag."""
    text, words = state.transcript.text, state.transcript.words
    events = list(_stated(state.prior.sound_events or (), vocal_events))
    if not any(map(str.isalnum, text)):
        in_order = sorted(events, key=lambda event: event.start_time)
        return text + "".join({f"<{wording.tags[event.name]}>": None for event in in_order})
    offsets = _offsets(text, words)
    if offsets is None:
        return text
    # A recogniser stretches a word over the silence beside it, so its middle is the safer mark.
    middles = sorted((word.start_time + word.end_time) / 2 for word in words)
    marks = [
        ((pause.start_time + pause.end_time) / 2, "pause")
        for pause in state.prior.statistics.pauses
        if pause.end_time - pause.start_time >= MIN_TAGGED_PAUSE_MS
    ]
    marks += [
        ((event.start_time + event.end_time) / 2, event.name)
        for event in events
        if _has_a_place(event, words)
    ]
    tags: defaultdict[int, dict[str, None]] = defaultdict(dict)
    for time, name in sorted(marks):
        boundary = bisect_left(middles, time)
        is_inner = 0 < boundary < len(words)
        beside = words[max(boundary - 1, 0) : boundary + 1]
        # The times of words that the audio contradicts are guesses.
        if all(word.probability == UNSUPPORTED for word in beside):
            continue
        if (is_inner or name != "pause") and not _splits_a_word(text, offsets[boundary]):
            tags[offsets[boundary]][f"<{wording.tags[name]}>"] = None
    pieces, done = [], 0
    for offset in sorted(tags):
        pieces += [text[done:offset], *tags[offset]]
        done = offset
    return "".join([*pieces, text[done:]])


def _stated(events: Sequence[SoundEvent], names: Collection[str]) -> Iterator[SoundEvent]:
    """Of each class its convincing detections, or else its best: a labeler has heard it too."""
    for name in names:
        own = [event for event in events if (event.kind, event.name) == ("vocal", name)]
        needed = min(MIN_EVENT_SCORE, max((event.score for event in own), default=0))
        yield from (event for event in own if event.score >= needed)


def _has_a_place(event: SoundEvent, words: Sequence[Word]) -> bool:
    if event.start_time <= words[0].start_time and event.end_time >= words[-1].end_time:
        return False
    shared = (min(w.end_time, event.end_time) - max(w.start_time, event.start_time) for w in words)
    return sum(min(ms, LONGEST_WORD_MS) for ms in shared if ms > 0) <= MOST_SPEECH_UNDER_A_TAG_MS


def _offsets(text: str, words: Sequence[Word]) -> list[int] | None:
    """Where each boundary lies in the text; None if the words are not this text's."""
    if not words:
        return None
    offsets = [0]
    for word in words:
        spelling = word.text.strip()
        start = text.find(spelling, offsets[-1])
        if start < 0 or any(letter.isalnum() for letter in text[offsets[-1] : start]):
            return None
        offsets.append(start + len(spelling))
    return None if any(letter.isalnum() for letter in text[offsets[-1] :]) else offsets


def _splits_a_word(text: str, offset: int) -> bool:
    """A recogniser's tokens can be halves of a number or of a Latin word."""
    return _INSIDE_A_WORD.match(text, offset) is not None
