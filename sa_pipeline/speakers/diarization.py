"""Who speaks when in the VAD's speech, and where another voice sounds too."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from sa_pipeline.schema.speech import Turn
from sa_pipeline.speakers.clusters import Stretch
from sa_pipeline.speakers.intrusions import (
    find_second_voices,
    heard_intrusions,
    unlike_their_speaker,
    voices_beside,
)
from sa_pipeline.speakers.labels import main_speakers
from sa_pipeline.speakers.local_voices import hear_voices
from sa_pipeline.speech.activity import Span, joined, reaching
from sa_pipeline.speech.protocols import TimelineInput


@dataclass(frozen=True)
class Diarization:
    stretches: list[Stretch]
    """The speech between pauses and changes of the main speaker, in order, with that speaker."""
    second_voices: list[Stretch]
    """Where another speaker surely talks over the main one, in order."""
    intrusions: list[Span]
    """Where a voice other than the main one may sound, pauses included. Ordered and disjoint."""

    def purity(self, turn: Turn) -> float | None:
        """The share of the turn's speech in which only its speaker sounds."""
        whole = Span(turn.start_time, turn.end_time)
        speech_ms = own_ms = 0
        for span in reaching(self._speech, whole):
            part = Span(max(span.start, whole.start), min(span.end, whole.end))
            speech_ms += part.duration
            if str(self._speakers[span]) == turn.speaker_id:
                others = reaching(self.intrusions, part)
                own_ms += part.duration - sum(map(part.shared_with, others))
        return round(own_ms / speech_ms, 4) if speech_ms else None

    @cached_property
    def _speakers(self) -> dict[Span, int]:
        return dict(self.stretches)

    @cached_property
    def _speech(self) -> list[Span]:
        return list(self._speakers)


def diarize(source: TimelineInput) -> Diarization:
    activity, count = source.activity, source.hints.speakers
    if not activity.speech():
        return Diarization([], [], [])
    voices = hear_voices(source.original, activity, source.segmenter())
    if count == 1:
        stretches = [(span, 0) for span in activity.speech()]
        replies = []
    else:
        labelling = main_speakers(source, voices)
        stretches = labelling.stretches
        replies = list(unlike_their_speaker(source.enhanced, labelling, voices, source.embedder()))
    intrusions = [*replies, *heard_intrusions(voices, stretches, activity.duration_ms)]
    second_voices = list(find_second_voices(voices, stretches, may_add_a_speaker=not count))
    intrusions += [span for span, _ in second_voices]
    return Diarization(stretches, second_voices, joined(sorted(intrusions), 1))


def other_voices(source: TimelineInput, turns: Sequence[Turn]) -> list[list[Span]]:
    """For each turn, where a voice other than its main one may sound."""
    if not turns:
        return []
    voices = hear_voices(source.original, source.activity, source.segmenter())
    spans = [Span(turn.start_time, turn.end_time) for turn in turns]
    return [voices_beside(voices, span, span) for span in spans]
