"""Pitch, speed, rhythm and tone, from the clip's statistics."""

from bisect import bisect_right
from math import hypot, log, log2

from sa_pipeline.languages import language_for
from sa_pipeline.schema.labels import Label
from sa_pipeline.schema.priors import Statistics
from sa_pipeline.stages.predictions.cpu_labeler.answers import answer, chance_inside, details
from sa_pipeline.stages.predictions.evidence import LabelRequest
from sa_pipeline.stages.priors import scales
from sa_pipeline.stages.priors.scales import (
    MIN_SYLLABLES,
    MIN_VOICED_RATIO,
    PLAUSIBLE_SYLLABLES_PER_SECOND,
)

MIN_RHYTHM_MS = 1500
LONG_PAUSE_MS = 700

# Assumed standard errors. Those of a whole clip's statistics grow as the clip gets shorter.
PITCH_ERROR_SEMITONES = 0.6
SPEED_ERROR_RATIO = 0.06
SPEED_ERROR_SYLLABLES = 0.5
PAUSE_RATIO_ERROR = 0.03
RANGE_ERROR_SEMITONES = 0.7
ENDING_ERROR_SEMITONES = 1.0
ENERGY_RANGE_ERROR_DB = 1.5


def voiced_statistics(request: LabelRequest) -> Statistics | None:
    """The statistics, if enough of the speech has a pitch for them to describe it."""
    stats = request.evidence.statistics
    if stats is None or (stats.voiced_ratio is not None and stats.voiced_ratio < MIN_VOICED_RATIO):
        return None
    return stats


def pitch(request: LabelRequest) -> Label:
    stats, voice_type = voiced_statistics(request), request.evidence.voice_type
    if stats is None or stats.pitch_hz is None:
        return Label.unknown("No pitch was measured.")
    name = scales.pitch_class(stats.pitch_hz, voice_type)
    if name is None:
        return Label.unknown(
            f"The class of {stats.pitch_hz:.0f} Hz depends on the gender, which is not known."
        )
    error = PITCH_ERROR_SEMITONES * _shortness(request) / 12
    margin = min(
        chance_inside(log2(stats.pitch_hz), [log2(edge) for edge in edges], error)
        for edges in scales.pitch_scales(voice_type)
    )
    basis = f"Median pitch {stats.pitch_hz:.0f} Hz, on the scale of {voice_type or 'all'} voices"
    ending = stats.pitch_end_semitones
    return answer(
        request,
        "pitch",
        [name],
        margin=margin,
        basis=basis + ("." if ending is None else f"; it ends {ending:+.1f} semitones."),
        source="statistics",
        detail=_ending_words(request, ending),
    )


def speed(request: LabelRequest) -> Label:
    stats, language = request.evidence.statistics, request.spoken_language
    rate = stats.syllables_per_second if stats else None
    name = scales.speed_class(rate, language)
    if stats is None or rate is None or name is None or language is None:
        return Label.unknown("No speaking rate was measured, or none is known for the language.")
    basis = f"{rate:.1f} syllables a second, on the scale of `{language}`."
    slowest, fastest = PLAUSIBLE_SYLLABLES_PER_SECOND
    if not slowest <= rate <= fastest:
        return Label.unknown(f"{basis} Nobody speaks so: the text does not match the clip.")
    error = SPEED_ERROR_RATIO
    if clip := request.evidence.clip:
        syllables = rate * clip.duration_ms / 1000
        if syllables < MIN_SYLLABLES:
            return Label.unknown(f"Fewer than {MIN_SYLLABLES} syllables have no pace.")
        error = hypot(error, SPEED_ERROR_SYLLABLES / syllables)
    edges = [log(edge) for edge in language_for(language).speed_edges]
    margin = chance_inside(log(rate), edges, error)
    return answer(request, "speed", [name], margin=margin, basis=basis, source="statistics")


def rhythm(request: LabelRequest) -> Label:
    stats, clip = request.evidence.statistics, request.evidence.clip
    if stats is None or stats.pause_ratio is None or stats.pitch_hz is None:
        return Label.unknown("No speech was measured for pauses.")
    if clip and clip.duration_ms < MIN_RHYTHM_MS:
        return Label.unknown(f"{clip.duration_ms} ms is too short to have a rhythm.")
    lengths = [pause.end_time - pause.start_time for pause in stats.pauses]
    edges = scales.PAUSE_RATIO_EDGES
    step = bisect_right(edges, stats.pause_ratio)
    if step == 0:
        name = "flowing"
    elif step == 2 and len(lengths) >= 2:
        name = "halting"
    else:
        # Pauses of like length mark phrases; one that stands out breaks the flow.
        longest = max(lengths, default=0)
        stands_out = longest >= LONG_PAUSE_MS and (step == 2 or longest > 3 * min(lengths))
        name = "uneven" if stands_out else "measured"
    basis = f"Pauses: {len(lengths)}, {stats.pause_ratio:.0%} of the time"
    return answer(
        request,
        "rhythm",
        [name],
        margin=chance_inside(stats.pause_ratio, edges, PAUSE_RATIO_ERROR),
        basis=basis + (f", the longest {max(lengths)} ms." if lengths else "."),
        source="statistics",
        detail=_pause_words(request, lengths),
    )


def tone(request: LabelRequest) -> Label:
    stats = voiced_statistics(request)
    if stats is None or stats.pitch_range_semitones is None or stats.pitch_end_semitones is None:
        return Label.unknown("Too little voiced speech to have an intonation.")
    spread, ending = stats.pitch_range_semitones, stats.pitch_end_semitones
    edges = scales.pitch_range_edges(request.spoken_language)
    name = ("flat", "even", "lively")[bisect_right(edges, spread)]
    margin = chance_inside(spread, edges, RANGE_ERROR_SEMITONES * _shortness(request))
    basis = f"The pitch spans {spread:.1f} semitones and ends {ending:+.1f}"
    detail, stress = None, stats.energy_range_db
    if stress is not None:
        words = details(request)
        step = bisect_right(scales.ENERGY_RANGE_EDGES_DB, stress)
        detail = (words.steady_volume, None, words.varied_volume)[step]
        basis += f"; the level spans {stress:.0f} dB"
        if name == "lively":
            name = "emphatic" if step == 2 else name
            edge = scales.ENERGY_RANGE_EDGES_DB[1:]
            margin *= chance_inside(stress, edge, ENERGY_RANGE_ERROR_DB)
    rise = scales.rising_edge(request.spoken_language)
    if ending >= rise:
        name, margin = "rising", chance_inside(ending, [rise], ENDING_ERROR_SEMITONES)
    return answer(
        request,
        "tone",
        [name],
        margin=margin,
        basis=f"{basis}.",
        source="statistics",
        detail=detail,
    )


def _shortness(request: LabelRequest) -> float:
    """1 from two seconds up, and more below."""
    clip = request.evidence.clip
    return max(1.0, 2000 / max(clip.duration_ms, 1)) ** 0.5 if clip else 1.0


def _ending_words(request: LabelRequest, ending: float | None) -> str | None:
    if ending is None or "statistics" in request.weak_evidence:
        return None
    words = details(request)
    if abs(ending) >= scales.ENDING_SEMITONES:
        return words.ends_rising if ending > 0 else words.ends_falling
    return words.ends_level if abs(ending) < scales.ENDING_SEMITONES / 2 else None


def _pause_words(request: LabelRequest, lengths: list[int]) -> str:
    words = details(request)
    if not lengths:
        return words.no_pause
    has_long = max(lengths) >= LONG_PAUSE_MS
    if len(lengths) == 1:
        return words.one_long_pause if has_long else words.one_pause
    if len(lengths) <= 4:
        return words.few_long_pauses if has_long else words.few_pauses
    return words.many_pauses
