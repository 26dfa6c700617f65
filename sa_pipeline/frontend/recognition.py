"""Has Whisper transcribe utterances, in windows filled with speech, and checks it with the VAD."""

from bisect import bisect
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from itertools import chain
from typing import NamedTuple

from sa_pipeline import observe
from sa_pipeline.audio.clips import Audio
from sa_pipeline.errors import RecordingError
from sa_pipeline.frontend.activity import Activity, Span
from sa_pipeline.frontend.languages import LanguageTracker
from sa_pipeline.frontend.phases import Phase
from sa_pipeline.frontend.text import CHINESE_LANGUAGES, confidence_of, has_han, text_of
from sa_pipeline.frontend.whisper_windows import end_to_end, even_batches, slots_of
from sa_pipeline.frontend.words import distribute, placed, without_loops, words_from
from sa_pipeline.models.threads import Threads
from sa_pipeline.models.whisper import WINDOW_MS, Decoding, States, Whisper
from sa_pipeline.schema.speech import Word

MAX_UTTERANCE_MS = 28_000
MISSED_MS = 1000
"""This much speech between two words means that Whisper skipped some."""
MISSED_UTTERANCE_MS = 400
RETRY_WINDOWS_MS = (WINDOW_MS, 10_000)
RETRY_BEAM_SIZE = 3
NO_SPEECH_PROBABILITY = 0.6
NO_SPEECH_CONFIDENCE = 0.6
"""Words less sure than this, in a window that Whisper takes for no speech, are made up."""
SURE_SPEECH = 0.72
SURE_WORDS = 0.75
"""A sound of which neither the VAD nor Whisper is this sure is music or noise."""
MIN_ENGLISH_WORDS = 3
UNSURE = 0.5


@dataclass(frozen=True, slots=True)
class Utterance:
    span: Span
    language: str | None = None
    language_confidence: float | None = None
    words: tuple[Word, ...] = ()
    needs_words: bool = True
    """False asks for the language alone."""


class _Window(NamedTuple):
    utterances: list[Utterance]
    states: States
    language_odds: Sequence[Mapping[str, float]]
    """For each utterance; empty if their language is known."""

    @property
    def spans(self) -> list[Span]:
        return [item.span for item in self.utterances]

    @property
    def can_be_decoded(self) -> bool:
        """Whisper would translate a second language, and those words would land on neighbours."""
        languages = {item.language for item in self.utterances}
        return self.utterances[0].needs_words and len(languages) == 1


class Recognizer:
    def __init__(self, whisper: Whisper, audio: Audio, activity: Activity, batch_size: int) -> None:
        self.whisper, self.activity, self.batch_size = whisper, activity, batch_size
        # A short file that is decoded again is the same window.
        self._states = lru_cache(maxsize=1)(lambda spans: whisper.encode(end_to_end(audio, spans)))

    def transcribe(self, utterances: Sequence[Utterance]) -> list[Utterance]:
        """Fill in words and missing languages. What the first pass skips is decoded again."""
        heard = self._with_english_restored(self.decode(utterances))
        tried = None
        for window_ms in RETRY_WINDOWS_MS:
            missed = [index for index, item in enumerate(heard) if self._is_incomplete(item)]
            incomplete = [heard[index] for index in missed]
            windows = [[missed[i] for i in own] for own in _packed(incomplete, window_ms)]
            if windows == tried:
                break  # The same windows would give the same words.
            tried = windows
            observe.count("utterances_decoded_again", len(missed))
            for position, again in self._pass(incomplete, window_ms, RETRY_BEAM_SIZE):
                heard[missed[position]] = min(incomplete[position], again, key=self._missed_ms)
        self._report([item for item in heard if self._is_incomplete(item)])
        observe.count("sounds_taken_for_noise", sum(map(self._is_noise, heard)))
        return [replace(item, words=()) if self._is_noise(item) else item for item in heard]

    def decode(self, utterances: Sequence[Utterance], beam_size: int = 1) -> list[Utterance]:
        """Hear each utterance once, unchecked."""
        for language in {item.language for item in utterances if item.needs_words} - {None}:
            if language not in self.whisper.languages:
                raise RecordingError(f"this Whisper model does not know the language {language!r}")
        heard = list(utterances)
        for done, (index, item) in enumerate(self._pass(utterances, WINDOW_MS, beam_size), start=1):
            heard[index] = item
            Phase.WORDS.report(done, len(heard))
        return heard

    def _with_english_restored(self, heard: list[Utterance]) -> list[Utterance]:
        """In a bilingual recording, accented English is taken for Chinese but spelt as English."""
        if not any(item.language == "en" for item in heard):
            return heard
        wrong = [index for index, item in enumerate(heard) if _is_chinese_in_name_only(item)]
        for index in wrong:
            heard[index] = replace(heard[index], language="en", language_confidence=UNSURE)
        # Words stray across a change of language, so the Chinese on each side is heard again too.
        chinese = [index for index, item in enumerate(heard) if item.language in CHINESE_LANGUAGES]
        places = (bisect(chinese, index) for index in wrong)
        again = sorted({*wrong, *chain(*(chinese[max(0, at - 1) : at + 1] for at in places))})
        for position, item in self._pass([heard[index] for index in again], WINDOW_MS, 1):
            heard[again[position]] = item
        return heard

    def _pass(
        self, utterances: Sequence[Utterance], window_ms: int, beam_size: int
    ) -> Iterator[tuple[int, Utterance]]:
        """Each index once. A window found to mix languages is packed anew, by language."""
        packed = list(_packed(utterances, window_ms))
        if not packed:
            return
        tracker, workers = LanguageTracker(), self.whisper.prepare_for(len(packed))
        # A beam search ends at its batch's token limit, so company would change its result.
        batch_size = self.batch_size if beam_size == 1 else 1
        strays: list[tuple[int, Utterance]] = []
        with Threads(workers) as threads:
            encoded = threads.map(self._encoded, ([utterances[i] for i in own] for own in packed))
            windows = (self._with_languages(window, tracker) for window in encoded)
            batches = even_batches(windows, len(packed), batch_size, workers)
            heard = threads.map(partial(self._decoded, beam_size), batches)
            for index, (item, is_done) in zip(
                chain(*packed), chain.from_iterable(heard), strict=True
            ):
                if is_done:
                    yield index, item
                else:
                    strays.append((index, item))
        if strays:
            for position, item in self._pass([item for _, item in strays], window_ms, beam_size):
                yield strays[position][0], item

    def _encoded(self, utterances: list[Utterance]) -> _Window:
        spans = tuple(item.span for item in utterances)
        states = self._states(spans)
        odds = () if utterances[0].language else self.whisper.language_odds(states, slots_of(spans))
        return _Window(utterances, states, odds)

    def _with_languages(self, window: _Window, tracker: LanguageTracker) -> _Window:
        if not (odds := window.language_odds):
            return window
        speech_ms = [max(1, self.activity.speech_ms(span)) for span in window.spans]
        utterances = [
            replace(item, language=language, language_confidence=round(chances[language], 4))
            for item, chances, language in zip(
                window.utterances, odds, tracker.choose(odds, speech_ms), strict=True
            )
        ]
        return window._replace(utterances=utterances)

    def _decoded(self, beam_size: int, batch: Sequence[_Window]) -> list[tuple[Utterance, bool]]:
        """The windows' utterances, and whether each is done."""
        wanted = [window for window in batch if window.can_be_decoded]
        decodings = self.whisper.decode(
            [window.states for window in wanted],
            [window.utterances[0].language or "" for window in wanted],
            [sum(span.duration for span in window.spans) for window in wanted],
            beam_size,
        )
        shares = chain.from_iterable(map(self._shares, decodings, (w.spans for w in wanted)))
        return [
            (replace(item, words=tuple(next(shares))), True)
            if window.can_be_decoded
            else (item, not item.needs_words)
            for window in batch
            for item in window.utterances
        ]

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
            speech = self.activity.speech(span) or [span]
            spoken.append(Span(speech[0].start - shift, speech[-1].end - shift))
        return [
            placed(share, span, shift)
            for share, span, shift in zip(distribute(words, spoken), spans, shifts, strict=True)
        ]

    def _missed_ms(self, utterance: Utterance) -> int:
        """The most speech that lies between two of its words, or between a word and an edge."""
        starts = [utterance.span.start, *(word.end_time for word in utterance.words)]
        ends = [*(word.start_time for word in utterance.words), utterance.span.end]
        return max(self.activity.speech_ms(Span(*gap)) for gap in zip(starts, ends, strict=True))

    def _is_noise(self, utterance: Utterance) -> bool:
        return (
            utterance.needs_words
            and self.activity.certainty(utterance.span) < SURE_SPEECH
            and (confidence_of(utterance.words) or 0) < SURE_WORDS
        )

    def _is_incomplete(self, utterance: Utterance) -> bool:
        if not utterance.needs_words or self._is_noise(utterance):
            return False
        limit = MISSED_MS if utterance.words else MISSED_UTTERANCE_MS
        return self._missed_ms(utterance) >= limit

    def _report(self, incomplete: Sequence[Utterance]) -> None:
        if incomplete:
            seconds = sum(map(self._missed_ms, incomplete)) / 1000
            observe.count("untranscribed_seconds", seconds)
            places = ", ".join(f"{item.span.start / 1000:.1f} s" for item in incomplete[:5])
            more = f" and {len(incomplete) - 5} more places" if len(incomplete) > 5 else ""
            observe.warn(f"{seconds:.1f} s of what may be speech gave no text, near {places}{more}")


def _packed(utterances: Sequence[Utterance], window_ms: int) -> Iterator[list[int]]:
    """Indexes, a window at a time. Languages that are known to differ never share one."""
    kinds = [(item.language or "", item.needs_words) for item in utterances]
    window: list[int] = []
    filled = 0
    for index in sorted(range(len(utterances)), key=kinds.__getitem__):
        duration = utterances[index].span.duration
        if window and (filled + duration > window_ms or kinds[index] != kinds[window[0]]):
            yield window
            window, filled = [], 0
        window.append(index)
        filled += duration
    if window:
        yield window


def _is_chinese_in_name_only(item: Utterance) -> bool:
    is_detected = item.language in CHINESE_LANGUAGES and item.language_confidence is not None
    return is_detected and len(item.words) >= MIN_ENGLISH_WORDS and not has_han(text_of(item.words))
