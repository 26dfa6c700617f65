"""One pass of Whisper over utterances, in windows filled with speech."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache, partial
from itertools import chain, groupby
from typing import NamedTuple

import numpy as np

from sa_pipeline.audio.clips import Audio
from sa_pipeline.errors import RecordingError
from sa_pipeline.languages.text import bare, confidence_of
from sa_pipeline.models import cantonese_probe
from sa_pipeline.models.threads import Threads
from sa_pipeline.models.whisper import Decoding, States, Whisper
from sa_pipeline.schema.speech import Word
from sa_pipeline.speech.activity import Activity, Span
from sa_pipeline.speech.language_tracking import LanguageTracker
from sa_pipeline.speech.text_check import check, uncovered_ms
from sa_pipeline.speech.utterances import Utterance
from sa_pipeline.speech.whisper.choice import Whispers, prompts_for
from sa_pipeline.speech.whisper.windows import end_to_end, even_batches, packed, slots_of
from sa_pipeline.speech.words import distribute, placed, without_loops, words_from

NO_SPEECH_PROBABILITY = 0.6
NO_SPEECH_CONFIDENCE = 0.6
"""Words less sure than this, in a window that Whisper takes for no speech, are made up."""
CLEAR_GAIN = 0.04
SETTLED_CONFIDENCE = 0.8
"""With every utterance covered and this sure, a window is not tried with the next prompt."""


class _Window(NamedTuple):
    utterances: list[Utterance]
    states: States
    language_odds: Sequence[Mapping[str, float]]
    """For each utterance; empty if their language is known."""

    @property
    def spans(self) -> list[Span]:
        return [item.span for item in self.utterances]

    @property
    def language(self) -> str | None:
        """None for a mix: Whisper would translate one language, onto its neighbours' speech."""
        languages = {item.language for item in self.utterances}
        return languages.pop() if len(languages) == 1 else None


class Passes:
    def __init__(
        self,
        whispers: Whispers,
        audio: Audio,
        activity: Activity,
        batch_size: int,
        vocabulary: Sequence[str],
    ) -> None:
        self._whispers, self._activity = whispers, activity
        self._batch_size, self._vocabulary = batch_size, vocabulary
        # A short file that is decoded again is the same window, to each of two models.
        self._states = lru_cache(maxsize=2)(
            lambda whisper, spans: whisper.encode(end_to_end(audio, spans))
        )

    def run(
        self,
        utterances: Sequence[Utterance],
        beam_size: int = 1,
        on_decoded: Callable[[Utterance], None] = lambda item: None,
    ) -> list[Utterance]:
        """One without a language gets it, and its words too if the same window can give them."""
        heard = list(utterances)
        order = sorted(range(len(heard)), key=lambda index: heard[index].language or "")
        for language, group in groupby(order, key=lambda index: utterances[index].language):
            indexes = list(group)
            own = self._in_language(language, [utterances[index] for index in indexes], beam_size)
            for index, item in zip(indexes, own, strict=True):
                heard[index] = item
                if item.is_decoded:
                    on_decoded(item)
        return heard

    def reconsidered(self, utterances: Sequence[Utterance]) -> Iterator[Utterance]:
        """With the confidence in their language that they earn in no company but their own."""
        whisper = self._whispers.for_language(None)
        for own in packed([item.span for item in utterances]):
            group = [utterances[index] for index in own]
            window = self._encoded(whisper, [replace(item, language=None) for item in group])
            for item, odds in zip(group, window.language_odds, strict=True):
                yield _in_the_light_of(item, odds, window.states)

    def better(self, one: Utterance, other: Utterance) -> Utterance:
        """The second must win clearly: a tidied text is always a little surer than a true one."""
        said = (bare(word.text) for word in one.words)
        is_tidied = all(bare(word.text) in said for word in other.words)
        if is_tidied and not check(one.words, ()).unsupported_share:
            return one
        return other if self._merit(other) > self._merit(one) + CLEAR_GAIN else one

    def missed_ms(self, item: Utterance) -> int:
        return uncovered_ms(item.words, self._activity.sounding(item.span))

    def _merit(self, item: Utterance) -> float:
        """About the share of the speech that has the right words."""
        covered = 1 - self.missed_ms(item) / item.span.duration
        return covered * (confidence_of(item.words) or 0)

    def _in_language(
        self, language: str | None, utterances: Sequence[Utterance], beam_size: int
    ) -> Iterator[Utterance]:
        whisper = self._whispers.for_language(language)
        if language is not None and language not in whisper.languages:
            raise RecordingError(f"this Whisper model does not know the language {language!r}")
        groups = [[utterances[i] for i in own] for own in packed([u.span for u in utterances])]
        tracker, workers = LanguageTracker(), whisper.prepare_for(len(groups))
        # A beam search ends at its batch's token limit, so company would change its result.
        batch_size = self._batch_size if beam_size == 1 else 1
        with Threads(workers) as threads:
            encoded = threads.map(partial(self._encoded, whisper), groups)
            windows = (self._with_languages(window, tracker) for window in encoded)
            batches = even_batches(windows, len(groups), batch_size, workers)
            yield from chain.from_iterable(
                threads.map(partial(self._decoded, language, beam_size), batches)
            )

    def _encoded(self, whisper: Whisper, utterances: list[Utterance]) -> _Window:
        spans = tuple(item.span for item in utterances)
        states = self._states(whisper, spans)
        odds = () if utterances[0].language else whisper.language_odds(states, slots_of(spans))
        return _Window(utterances, states, odds)

    def _with_languages(self, window: _Window, tracker: LanguageTracker) -> _Window:
        if not (odds := window.language_odds):
            return window
        speech_ms = [max(1, self._activity.speech_ms(span)) for span in window.spans]
        utterances = [
            _in_the_light_of(replace(item, language=language), chances, window.states)
            for item, chances, language in zip(
                window.utterances, odds, tracker.choose(odds, speech_ms), strict=True
            )
        ]
        return window._replace(utterances=utterances)

    def _decoded(
        self, encoded_for: str | None, beam_size: int, batch: Sequence[_Window]
    ) -> list[Utterance]:
        heard: list[Utterance] = []
        for language, group in groupby(batch, key=lambda window: window.language):
            windows = list(group)
            if language and self._whispers.are_one(language, encoded_for):
                windows = self._with_words(language, beam_size, windows)
            heard += chain.from_iterable(window.utterances for window in windows)
        return heard

    def _with_words(
        self, language: str, beam_size: int, windows: Sequence[_Window]
    ) -> list[_Window]:
        """Another prompt needs no new encoding, so each utterance takes the best that it gets."""
        best = list(windows)
        unsettled = list(range(len(best)))
        is_given = all(item.language_confidence is None for own in best for item in own.utterances)
        prompts = prompts_for(language, self._vocabulary, is_given)
        attempts = len(prompts) if self._whispers.settings.second_decoding else 1
        for attempt, prompt in enumerate(prompts[:attempts]):
            if not unsettled:
                break
            decodings = self._whispers.for_language(language).decode(
                [best[index].states for index in unsettled],
                language,
                [slots_of(best[index].spans)[-1].end for index in unsettled],
                prompt,
                beam_size,
            )
            for index, decoding in zip(unsettled, decodings, strict=True):
                before = best[index].utterances
                shares = self._shares(decoding, best[index].spans)
                heard = [
                    replace(item, words=tuple(share), is_decoded=True)
                    for item, share in zip(before, shares, strict=True)
                ]
                kept = list(map(self.better, before, heard)) if attempt else heard
                best[index] = best[index]._replace(utterances=kept)
            unsettled = [i for i in unsettled if not all(map(self._is_settled, best[i].utterances))]
        return best

    def _is_settled(self, item: Utterance) -> bool:
        return not self.missed_ms(item) and self._merit(item) >= SETTLED_CONFIDENCE

    def _shares(self, decoding: Decoding, spans: Sequence[Span]) -> list[list[Word]]:
        """Each span's words, timed from the recording's start."""
        words = without_loops(words_from(decoding.tokens))
        is_doubted = decoding.no_speech_probability > NO_SPEECH_PROBABILITY
        if is_doubted and (confidence_of(words) or 0) < NO_SPEECH_CONFIDENCE:
            words = []
        shifts = [
            span.start - slot.start for span, slot in zip(spans, slots_of(spans), strict=True)
        ]
        spoken = []
        for span, shift in zip(spans, shifts, strict=True):
            speech = self._activity.speech(span) or [span]
            spoken.append(Span(speech[0].start - shift, speech[-1].end - shift))
        return [
            placed(share, span, shift)
            for share, span, shift in zip(distribute(words, spoken), spans, shifts, strict=True)
        ]


def _in_the_light_of(item: Utterance, odds: Mapping[str, float], states: States) -> Utterance:
    assert item.language
    is_chinese = item.language == "zh"
    score = cantonese_probe.shipped().score(odds, np.shape(states)[-1]) if is_chinese else None
    return replace(item, language_confidence=round(odds[item.language], 4), cantonese_score=score)
