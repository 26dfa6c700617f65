"""Follows the spoken language through a recording."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

SURE_PROBABILITY = 0.9
SURE_MS = 1500
STICKINESS = 4
"""How much likelier another language must be to take over from the last one."""
MIN_CONFIDENCE = 0.7
"""Below this, the words may be Whisper's translation, or its guess at a language it lacks."""


def is_language_unsure(confidence: float | None) -> bool:
    return confidence is not None and confidence < MIN_CONFIDENCE


class LanguageTracker:
    """Only clear speech can bring in a language, so an accent or a grunt does not."""

    def __init__(self) -> None:
        self._weights: defaultdict[str, float] = defaultdict(float)
        self._established: set[str] = set()
        self._last: str | None = None

    def choose(self, odds: Sequence[Mapping[str, float]], durations_ms: Sequence[int]) -> list[str]:
        """A language for each utterance of the next window."""
        for utterance, duration in zip(odds, durations_ms, strict=True):
            for language, probability in utterance.items():
                self._weights[language] += probability * duration
                if probability >= SURE_PROBABILITY and duration >= SURE_MS:
                    self._established.add(language)
        main = max(self._weights, key=self._weights.__getitem__)
        candidates = sorted({main, *self._established})
        chosen = []
        for utterance, duration in zip(odds, durations_ms, strict=True):
            scores = {language: utterance.get(language, 0.0) for language in candidates}
            last = self._last if self._last in scores else main
            # A language that is only heard faintly must not win among fainter ones.
            scores[last] = max(scores[last] * STICKINESS, 0.6)
            language = max(scores, key=scores.__getitem__)
            chosen.append(language)
            if duration >= SURE_MS:
                self._last = language
        return chosen
