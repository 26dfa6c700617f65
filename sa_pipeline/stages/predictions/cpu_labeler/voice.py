"""Texture and pronunciation, from the clip's statistics."""

from bisect import bisect_right

from sa_pipeline.schema.labels import Label
from sa_pipeline.stages.predictions.cpu_labeler.answers import answer, chance_inside
from sa_pipeline.stages.predictions.cpu_labeler.prosody import voiced_statistics
from sa_pipeline.stages.predictions.evidence import LabelRequest
from sa_pipeline.stages.priors import scales

MIN_TEXTURE_MS = 600
MIN_IMPURE_MARGIN = 0.8
HARMONICITY_ERROR_DB = 1.5
TILT_ERROR_DB = 2.0
TEXT_CONFIDENCE_ERROR = 0.06


def texture(request: LabelRequest) -> Label:
    stats, clip = voiced_statistics(request), request.evidence.clip
    if stats is None or stats.pitch_hz is None:
        return Label.unknown("Too little voiced speech to have a timbre.")
    if stats.harmonicity_db is None or stats.spectral_tilt_db is None:
        return Label.unknown("The voice's quality was not measured.")
    if clip and clip.duration_ms < MIN_TEXTURE_MS:
        return Label.unknown(f"{clip.duration_ms} ms holds too few vowels to show a timbre.")
    harmonicity, tilt = stats.harmonicity_db, stats.spectral_tilt_db
    basis = f"Harmonics-to-noise ratio {harmonicity:.1f} dB, spectral tilt {tilt:.1f} dB."
    impure_below = scales.harmonicity_edge(stats.pitch_hz)
    margin = chance_inside(harmonicity, [impure_below], HARMONICITY_ERROR_DB)
    edges: scales.Edges
    if harmonicity >= impure_below:
        edges, names = scales.TILT_EDGES_DB, ("mellow", "clear", "bright")
    elif "statistics" in request.weak_evidence or margin < MIN_IMPURE_MARGIN:
        return Label.unknown(f"{basis} Noise or a fast-moving pitch could measure the same.")
    else:
        edges, names = scales.TILT_EDGES_DB[:1], ("breathy", "rough", "rough")
    return answer(
        request,
        "texture",
        [names[bisect_right(edges, tilt)]],
        margin=margin * chance_inside(tilt, edges, TILT_ERROR_DB),
        basis=basis,
        source="statistics",
    )


def pronunciation(request: LabelRequest) -> Label:
    stats = request.evidence.statistics
    if stats is None or stats.text_confidence is None:
        return Label.unknown("No recogniser scored these words.")
    edges = scales.TEXT_CONFIDENCE_EDGES
    name = ("unclear", "fair", "clear")[bisect_right(edges, stats.text_confidence)]
    basis = f"The recogniser's confidence in the words is {stats.text_confidence:.2f}."
    if name != "clear" and "statistics" in request.weak_evidence:
        return Label.unknown(f"{basis} The recording, not the speaker, may be the cause.")
    return answer(
        request,
        "pronunciation",
        [name],
        margin=chance_inside(stats.text_confidence, edges, TEXT_CONFIDENCE_ERROR),
        basis=basis,
        source="statistics",
    )
