"""Gives utterances their language and words. What Whisper skips or mistakes is heard again."""

from bisect import bisect
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain

from sa_pipeline import observe
from sa_pipeline.audio.clips import Audio
from sa_pipeline.languages.text import confidence_of, has_han, text_of
from sa_pipeline.speech.activity import Activity
from sa_pipeline.speech.language_tracking import MIN_CONFIDENCE, SURE_PROBABILITY
from sa_pipeline.speech.phases import Phase
from sa_pipeline.speech.utterances import Utterance
from sa_pipeline.speech.whisper import cantonese
from sa_pipeline.speech.whisper.choice import Whispers
from sa_pipeline.speech.whisper.passes import Passes
from sa_pipeline.speech.whisper.windows import packed

SKIPPED_MS = 1500
"""With this much speech left without words, an utterance is worth a new window."""
RETRY_BEAM_SIZE = 3
SURE_SPEECH = 0.72
SURE_WORDS = 0.75
"""A sound of which neither the VAD nor Whisper is this sure is music or noise."""
MIN_ENGLISH_WORDS = 3
MIN_RECONSIDERED_MS = 700
"""Less speech than this tells no language, in any company."""
_CHINESE = ("zh", "yue")


class Recognizer:
    def __init__(
        self,
        whispers: Whispers,
        audio: Audio,
        activity: Activity,
        batch_size: int,
        vocabulary: Sequence[str] = (),
    ) -> None:
        self._activity = activity
        self._passes = Passes(whispers, audio, activity, batch_size, vocabulary)

    def transcribe(self, utterances: Sequence[Utterance]) -> list[Utterance]:
        """What is only music or noise comes back without words, and as not decoded."""
        heard = list(utterances)
        total_ms, done = sum(item.span.duration for item in heard), [0]

        def report(item: Utterance) -> None:
            done[0] += item.span.duration
            Phase.WORDS.report(done[0], total_ms)

        unknown = [index for index, item in enumerate(heard) if item.language is None]
        _put(heard, unknown, self._passes.run(_taken(heard, unknown), on_decoded=report))
        self._hear_chinese_voices_apart(heard)
        self._reconsider_languages(heard)
        self._find_cantonese(heard)
        pending = [index for index, item in enumerate(heard) if not item.is_decoded]
        _put(heard, pending, self._passes.run(_taken(heard, pending), on_decoded=report))
        self._restore_english(heard)
        self._fill_skips(heard)
        observe.count("sounds_taken_for_noise", sum(map(self._is_noise, heard)))
        return [
            replace(item, words=(), is_decoded=False) if self._is_noise(item) else item
            for item in heard
        ]

    def _hear_chinese_voices_apart(self, heard: list[Utterance]) -> None:
        """Among Mandarin, Cantonese sounds like it. One window a voice, unless that is suspect."""
        voices: defaultdict[str | None, list[int]] = defaultdict(list)
        for index, item in enumerate(heard):
            if item.cantonese_score is not None:
                voices[item.speaker].append(index)
        for indexes in voices.values() if len(voices) > 1 else ():
            count = len(next(packed([item.span for item in _taken(heard, indexes)])))
            self._reconsider(heard, indexes[:count])
            if cantonese.suspects(_taken(heard, indexes[:count])):
                self._reconsider(heard, indexes[count:])

    def _reconsider(self, heard: list[Utterance], indexes: Sequence[int]) -> None:
        _put(heard, indexes, list(self._passes.reconsidered(_taken(heard, indexes))))

    def _reconsider_languages(self, heard: list[Utterance]) -> None:
        """In a window, a language rubs off on its neighbours, so the doubtful are heard apart."""
        doubted: defaultdict[tuple[str | None, str | None], list[int]] = defaultdict(list)
        for index, item in enumerate(heard):
            confidence = item.language_confidence
            is_doubted = confidence is not None and confidence < SURE_PROBABILITY
            if is_doubted and self._activity.speech_ms(item.span) >= MIN_RECONSIDERED_MS:
                doubted[item.speaker, item.language].append(index)
        for indexes in doubted.values():
            self._reconsider(heard, indexes)

    def _find_cantonese(self, heard: list[Utterance]) -> None:
        suspects = cantonese.suspects(heard)
        indexes = [suspect.position for suspect in suspects]
        as_either = [replace(item, language="yue") for item in _taken(heard, indexes)]
        _put(heard, indexes, list(cantonese.verdicts(heard, suspects, self._passes.run(as_either))))

    def _restore_english(self, heard: list[Utterance]) -> None:
        """In a bilingual recording, accented English is taken for Chinese but spelt as English."""
        if not any(item.language == "en" for item in heard):
            return
        wrong = [index for index, item in enumerate(heard) if _is_chinese_in_name_only(item)]
        for index in wrong:
            heard[index] = replace(heard[index], language="en", language_confidence=MIN_CONFIDENCE)
        # Words stray across a change of language, so the Chinese on each side is heard again too.
        chinese = [index for index, item in enumerate(heard) if item.language in _CHINESE]
        places = (bisect(chinese, index) for index in wrong)
        again = sorted({*wrong, *chain(*(chinese[max(0, at - 1) : at + 1] for at in places))})
        _put(heard, again, self._passes.run(_taken(heard, again)))

    def _fill_skips(self, heard: list[Utterance]) -> None:
        skipped = [
            index
            for index, item in enumerate(heard)
            if not self._is_noise(item) and self._passes.missed_ms(item) >= SKIPPED_MS
        ]
        observe.count("utterances_decoded_again", len(skipped))
        before = _taken(heard, skipped)
        again = self._passes.run(before, RETRY_BEAM_SIZE)
        _put(heard, skipped, list(map(self._passes.better, before, again)))

    def _is_noise(self, utterance: Utterance) -> bool:
        return (
            self._activity.certainty(utterance.span) < SURE_SPEECH
            and (confidence_of(utterance.words) or 0) < SURE_WORDS
        )


def _taken(heard: Sequence[Utterance], indexes: Sequence[int]) -> list[Utterance]:
    return [heard[index] for index in indexes]


def _put(heard: list[Utterance], indexes: Sequence[int], items: Sequence[Utterance]) -> None:
    for index, item in zip(indexes, items, strict=True):
        heard[index] = item


def _is_found_chinese(item: Utterance) -> bool:
    return item.language in _CHINESE and item.language_confidence is not None


def _is_chinese_in_name_only(item: Utterance) -> bool:
    is_long = len(item.words) >= MIN_ENGLISH_WORDS
    return _is_found_chinese(item) and is_long and not has_han(text_of(item.words))
