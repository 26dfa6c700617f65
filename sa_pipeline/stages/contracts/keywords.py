"""The things that a text speaks of, and those that a recording keeps coming back to."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import zip_longest

from sa_pipeline.languages import ASSUMED, language_for

MIN_SEGMENTS = 3
MIN_SHARE_OF_SEGMENTS = 0.04


def recurring_keywords(
    texts: Sequence[str], limit: int, languages: Sequence[str | None] = ()
) -> tuple[str, ...]:
    found = [
        (set(noun_phrases(text, language)), re.findall("[a-z]+", text))
        for text, language in zip_longest(map(str.lower, texts), languages)
    ]
    # A word that one text shows to be a noun counts in the others too.
    known = {noun for nouns, _ in found for noun in nouns}
    segments_with = Counter(n for nouns, words in found for n in nouns | known.intersection(words))
    needed = max(MIN_SEGMENTS, MIN_SHARE_OF_SEGMENTS * len(texts))
    ranked = sorted(segments_with.items(), key=lambda item: (-item[1], item[0]))
    return tuple(word for word, count in ranked[:limit] if count >= needed)


def noun_phrases(text: str, language: str | None = None) -> list[str]:
    """Those that can be told with some certainty, as the text writes them."""
    nouns = language_for(language if language_for(language).nouns else ASSUMED).of_text(text).nouns
    return list(nouns(text)) if nouns else []
