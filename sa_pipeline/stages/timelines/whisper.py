"""The `cpu` timeline: the VAD finds speech, embeddings tell voices apart, Whisper transcribes."""

from bisect import bisect
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice, pairwise

from sa_pipeline.config.profile import RecognizerSettings, TimelineSettings
from sa_pipeline.languages.text import ends_sentence, ends_with_mark
from sa_pipeline.models.runtime import Runtime
from sa_pipeline.schema.speech import Turn, Word
from sa_pipeline.speakers.diarization import diarize
from sa_pipeline.speech.activity import PAD_MS, Activity, Span
from sa_pipeline.speech.protocols import TimelineInput
from sa_pipeline.speech.punctuation import with_words
from sa_pipeline.speech.utterances import MAX_UTTERANCE_MS, Utterance
from sa_pipeline.speech.whisper.choice import Whispers, loaded
from sa_pipeline.speech.whisper.recognition import Recognizer
from sa_pipeline.speech.words import distribute
from sa_pipeline.stages.timelines.cutting import other_voice_share, sorted_out
from sa_pipeline.stages.timelines.sentences import Phrase, sentences

FULL_UTTERANCE_MS = 8000
"""Past this, any pause ends an utterance: small ones fill a window better."""
ALIGNMENT_BATCH_SIZE = 4
SNAP_MS = 700
"""How far a change of voice without a pause moves to reach the end of a sentence."""


@dataclass(frozen=True)
class WhisperTimeline:
    whispers: Whispers
    batch_size: int

    def find_turns(self, source: TimelineInput) -> list[Turn]:
        activity = source.activity
        if not activity.speech():
            return []
        voices = diarize(source)
        groups = _utterances(
            [
                Phrase(part, speaker)
                for span, speaker in voices.stretches
                for part in activity.split(span, MAX_UTTERANCE_MS)
            ]
        )
        spans = activity.padded([Span(group[0].span.start, group[-1].span.end) for group in groups])
        heard = self._recognizer(source).transcribe(
            [
                Utterance(span, source.hints.language, speaker=str(_main_speaker(group)))
                for span, group in zip(spans, groups, strict=True)
            ]
        )
        phrases = [
            phrase
            for group, utterance in zip(groups, heard, strict=True)
            if utterance.is_decoded
            for phrase in _worded(group, utterance, activity)
        ]
        phrases, intrusions = sorted_out(phrases, [*voices.intrusions, *source.bleed], activity)
        voices = replace(voices, intrusions=intrusions)
        turns = [
            replace(
                turn,
                speaker_purity=voices.purity(turn),
                overlap_ratio=other_voice_share(Span(turn.start_time, turn.end_time), intrusions),
            )
            for turn in sentences(phrases, intrusions, activity)
        ]
        return turns + list(_second_turns(voices.second_voices, turns))

    def complete_turns(self, source: TimelineInput, turns: Sequence[Turn]) -> list[Turn]:
        activity = source.activity
        parts = [_audible_parts(turn, activity) for turn in turns]
        utterances = [
            Utterance(span, turn.language, speaker=turn.speaker_id)
            for turn, spans in zip(turns, parts, strict=True)
            for span in spans
        ]
        heard = iter(self._recognizer(source).transcribe(utterances))
        completed = []
        for turn, spans in zip(turns, parts, strict=True):
            own = list(islice(heard, len(spans)))
            if own and turn.language is None:
                main = max(own, key=lambda utterance: utterance.span.duration)
                confidence = main.language_confidence
                turn = replace(turn, language=main.language, language_confidence=confidence)
            if turn.text is None:
                turn = with_words(turn, [word for item in own for word in item.words], activity)
            completed.append(turn)
        return completed

    def _recognizer(self, source: TimelineInput) -> Recognizer:
        vocabulary = source.hints.vocabulary or ()
        audio, activity = source.original, source.activity
        return Recognizer(self.whispers, audio, activity, self.batch_size, vocabulary)


def _main_speaker(group: Sequence[Phrase]) -> int:
    return max(group, key=lambda phrase: phrase.span.duration).speaker


def _second_turns(voices: Sequence[tuple[Span, int]], turns: Sequence[Turn]) -> Iterator[Turn]:
    """Whisper writes one voice at a time, so whoever talks over a turn gets no words."""
    for span, speaker in voices:
        under = bisect(turns, (span.start + span.end) // 2, key=lambda turn: turn.start_time) - 1
        if under >= 0 and turns[under].end_time > span.start:
            language, confidence = turns[under].language, turns[under].language_confidence
            yield Turn(*span, str(speaker), "", language, confidence, (), None, 0.0, 1.0)


def _audible_parts(turn: Turn, activity: Activity) -> list[Span]:
    """Nothing where the VAD hears no speech, since Whisper would make some up."""
    parts = activity.split(Span(turn.start_time, turn.end_time), MAX_UTTERANCE_MS)
    return [part for part in parts if activity.speech_ms(part)]


def _utterances(phrases: Sequence[Phrase]) -> list[list[Phrase]]:
    """The phrases that Whisper must hear in one piece."""
    groups: list[list[Phrase]] = []
    for phrase in phrases:
        if groups:
            last = groups[-1][-1]
            pause = phrase.span.start - last.span.end
            length = phrase.span.end - groups[-1][0].span.start
            goes_on = phrase.speaker == last.speaker and pause < 2 * PAD_MS
            if length <= MAX_UTTERANCE_MS and (
                not pause or (goes_on and length <= FULL_UTTERANCE_MS)
            ):
                groups[-1].append(phrase)
                continue
        groups.append([phrase])
    return groups


def _worded(group: Sequence[Phrase], utterance: Utterance, activity: Activity) -> list[Phrase]:
    spans = [phrase.span for phrase in group]
    for index, (left, right) in enumerate(pairwise(group)):
        if left.span.end == right.span.start:
            both = Span(spans[index].start, right.span.end)
            cut = _between_words(left.span.end, both, utterance.words, activity)
            spans[index : index + 2] = Span(both.start, cut), Span(cut, both.end)
    return [
        Phrase(
            span, phrase.speaker, tuple(words), utterance.language, utterance.language_confidence
        )
        for phrase, span, words in zip(
            group, spans, distribute(utterance.words, spans), strict=True
        )
    ]


def _between_words(time: int, within: Span, words: Sequence[Word], activity: Activity) -> int:
    """Move a cut that no pause marks to the end of a word, or better of a sentence."""

    def cost(word: Word) -> float:
        bonus = (ends_with_mark(word) + ends_sentence(word)) * SNAP_MS / 2
        return abs(word.end_time - time) - bonus

    inside = [word for word in words[:-1] if within.start < word.end_time < within.end - PAD_MS]
    if not inside or cost(best := min(inside, key=cost)) > SNAP_MS:
        return time
    return activity.quietest(Span(best.end_time, best.end_time + PAD_MS // 2))


def load(settings: TimelineSettings, runtime: Runtime) -> WhisperTimeline:
    return WhisperTimeline(loaded(settings, runtime), settings.batch_size)


def load_for_alignment(settings: RecognizerSettings, runtime: Runtime) -> WhisperTimeline:
    return WhisperTimeline(loaded(settings, runtime), ALIGNMENT_BATCH_SIZE)
