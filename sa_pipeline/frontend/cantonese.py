"""Tells Cantonese from Mandarin, which Whisper calls by one name, by the words that are said."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence

from sa_pipeline.frontend.text import bare, simplified, text_of
from sa_pipeline.frontend.utterances import Utterance

CANTONESE_ONLY = frozenset("嘅喺唔咗哋係佢冇啲咁嚟㗎睇嘢嗰噉乜咩喎啱")
MANDARIN_ONLY = frozenset("的了是们这那没吗他她")
SURE_WORD = 0.5
MIN_CANTONESE_SHARE = 0.2
"""Of a speaker's words that belong to one of the two."""
MIN_HINT = 0.4
SAMPLE_MS = 20_000
SAMPLE_SHARE = 0.05
UNCLEAR = 0.1
"""The confidence in the language of what may be Cantonese written as Mandarin."""


def hint_in(odds: Mapping[str, float]) -> float:
    """Whisper's second guess tends to be Vietnamese for Cantonese, and Korean for Mandarin."""
    return odds.get("vi", 0) / (odds.get("ko", 0) or math.inf)


def likeliest(utterances: Sequence[Utterance]) -> list[int]:
    """The indexes of a sample of Chinese speech, in which any Cantonese should show."""
    left_ms = max(SAMPLE_MS, SAMPLE_SHARE * sum(item.span.duration for item in utterances))
    chosen = []
    for index in sorted(range(len(utterances)), key=lambda i: -utterances[i].cantonese_hint):
        if utterances[index].cantonese_hint >= MIN_HINT and left_ms > 0:
            chosen.append(index)
            left_ms -= utterances[index].span.duration
    return sorted(chosen)


def cantonese_speakers(heard: Sequence[Utterance]) -> set[str | None]:
    cantonese: Counter[str | None] = Counter()
    mandarin: Counter[str | None] = Counter()
    for item in heard:
        cantonese[item.speaker] += cantonese_words(item)
        mandarin[item.speaker] += _mandarin_words(item)
    return {
        speaker
        for speaker, count in cantonese.items()
        if count and count >= MIN_CANTONESE_SHARE * (count + mandarin[speaker])
    }


def reads_as_mandarin(item: Utterance) -> bool:
    return _mandarin_words(item) > 0 and not cantonese_words(item)


def cantonese_words(item: Utterance) -> int:
    sure = [word for word in item.words if (word.probability or 0) >= SURE_WORD]
    # 關係 is Mandarin too, when it is written in traditional characters.
    return sum(letter in CANTONESE_ONLY for letter in bare(text_of(sure)).replace("關係", ""))


def _mandarin_words(item: Utterance) -> int:
    return sum(letter in MANDARIN_ONLY for letter in simplified(text_of(item.words)))
