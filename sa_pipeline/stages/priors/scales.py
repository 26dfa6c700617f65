"""The fixed edges that turn a measure into a class, so that a class means the same in any data."""

from bisect import bisect_right
from math import log2

from sa_pipeline.languages import language_for
from sa_pipeline.schema.fields import FIELDS

Edges = tuple[float, ...]

PITCH_EDGES_HZ: dict[str, Edges] = {
    "male": (82, 98, 152, 195),
    "female": (148, 176, 250, 310),
}

PLAUSIBLE_SYLLABLES_PER_SECOND = (0.7, 11.0)
"""Outside it, the text is not what the clip holds."""
MIN_SYLLABLES = 3
MIN_VOICED_RATIO = 0.2
"""With less of the speech voiced, its pitch does not describe it."""

PAUSE_RATIO_EDGES = (0.08, 0.3)
ENDING_SEMITONES = 2.0
"""The least final rise or fall that is put into words."""
ENERGY_RANGE_EDGES_DB = (8.5, 15.0)

# Lexical tones widen the pitch range and bend the last syllable.
RANGE_EDGES_SEMITONES = (3.0, 8.5)
TONAL_RANGE_EDGES_SEMITONES = (3.5, 9.0)
RISING_SEMITONES = 3.5
TONAL_RISING_SEMITONES = 6.0

TILT_EDGES_DB = (-21.0, -10.0)
IMPURE_BELOW_DB = 4.0
"""The harmonics-to-noise ratio, for a voice at 100 Hz."""
IMPURE_DB_PER_OCTAVE = 4.0
TEXT_CONFIDENCE_EDGES = (0.6, 0.8)

CHANNEL_EDGES_HZ = (4500, 6800, 10_500)
"""Under the first, it is a telephone line."""

QUIET_SNR_DB = 25.0
"""Above it, nothing of note is behind the speech."""
NOISY_SNR_DB = 16.0
"""Below it, something surely is."""


def pitch_scales(voice_type: str | None) -> tuple[Edges, ...]:
    """The voice's own scale, or every scale that it might be on."""
    if voice_type in PITCH_EDGES_HZ:
        return (PITCH_EDGES_HZ[voice_type],)
    return tuple(PITCH_EDGES_HZ.values())


def pitch_class(pitch_hz: float | None, voice_type: str | None) -> str | None:
    """Without a voice type, a class only where the scales agree."""
    if pitch_hz is None:
        return None
    steps = {bisect_right(edges, pitch_hz) for edges in pitch_scales(voice_type)}
    return FIELDS["pitch"].classes[steps.pop()] if len(steps) == 1 else None


def speed_class(syllables_per_second: float | None, language: str | None) -> str | None:
    edges = language_for(language).speed_edges
    if syllables_per_second is None or not edges:
        return None
    return FIELDS["speed"].classes[bisect_right(edges, syllables_per_second)]


def pitch_range_edges(language: str | None) -> Edges:
    return TONAL_RANGE_EDGES_SEMITONES if language_for(language).is_tonal else RANGE_EDGES_SEMITONES


def rising_edge(language: str | None) -> float:
    """The final rise, in semitones, from which it is the intonation and not a word's own tone."""
    return TONAL_RISING_SEMITONES if language_for(language).is_tonal else RISING_SEMITONES


def harmonicity_edge(pitch_hz: float) -> float:
    """Below it a voice is breathy or rough. A higher voice measures as purer, so it moves."""
    return IMPURE_BELOW_DB + IMPURE_DB_PER_OCTAVE * log2(pitch_hz / 100)
