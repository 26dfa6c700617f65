"""Vocal events, environment and background, from the original audio and never from the words.

A detector's score is no chance of being right, so these labels have no confidence.
"""

from collections.abc import Iterable

from sa_pipeline.models.protocols import MIN_EVENT_SCORE, UNIDENTIFIED
from sa_pipeline.schema.labels import Label
from sa_pipeline.schema.priors import SoundEvent
from sa_pipeline.stages.predictions.cpu_labeler.answers import answer, describe_scores
from sa_pipeline.stages.predictions.evidence import LabelRequest
from sa_pipeline.stages.priors.scales import CHANNEL_EDGES_HZ, NOISY_SNR_DB, QUIET_SNR_DB

USUAL_EVENT_SCORE = MIN_EVENT_SCORE / 2
"""Enough for a class that the recording as a whole also has."""
ECHO_SHOWS_FROM_HZ = CHANNEL_EDGES_HZ[0]
"""Through a telephone's band, a small room often passes for a dry one."""


def paralinguistic(request: LabelRequest) -> Label:
    events = request.evidence.vocal_events
    if events is None:
        return Label.unknown("No detector listened for vocal events.")
    scores = _best_scores(events, "vocal", request, "paralinguistic")
    heard = _convincing(scores)
    if not heard and (UNIDENTIFIED in scores or "vocal_events" in request.weak_evidence):
        return Label.unknown("The detector names no vocal event, but cannot rule one out.")
    if scores and not heard:
        return Label.unknown(f"Only faint signs of {describe_scores(scores)}.")
    basis = f"Detected: {describe_scores(heard) or 'no vocal event'}."
    return answer(request, "paralinguistic", list(heard), basis=basis, source="vocal_events")


def environment(request: LabelRequest) -> Label:
    events, acoustics = request.evidence.scene_events, request.evidence.acoustics
    if events is None:
        return Label.unknown("No detector listened for the kind of space.")
    scene = request.evidence.recording_scene
    usual = (scene.environment,) if scene and scene.environment else ()
    scores = _best_scores(events, "scene", request, "environment")
    heard = _heard(request, "environment", scores, usual)
    if not heard:
        return Label.unknown("The detector recognised no kind of space.")
    top = next(iter(heard))
    bandwidth_hz = acoustics.bandwidth_hz if acoustics else None
    if top == "dry_room" and bandwidth_hz and bandwidth_hz < ECHO_SHOWS_FROM_HZ:
        return Label.unknown(
            f"No echo was heard, but a band of {bandwidth_hz:.0f} Hz can hide one."
        )
    basis = f"Detected: {describe_scores(heard)}."
    return answer(request, "environment", [top], basis=basis, source="scene_events")


def background_sound(request: LabelRequest) -> Label:
    events, scene = request.evidence.scene_events, request.evidence.recording_scene
    scores = _best_scores(events or (), "background", request, "background_sound")
    usual = scene.background_sounds if scene else ()
    if heard := _heard(request, "background_sound", scores, usual):
        basis = f"Detected: {describe_scores(heard)}."
        return answer(request, "background_sound", list(heard), basis=basis, source="scene_events")
    snr_db = request.evidence.acoustics.snr_db if request.evidence.acoustics else None
    if snr_db is None:
        return Label.unknown("No sound was named, and the background's level is not known.")
    if "scene_events" in request.weak_evidence:
        return Label.unknown("No sound was named, and the detector is weak evidence here.")

    # Without a name, the level and the detector must agree: a laugh or a second voice misleads
    # the detector, and an echo or a hiss the level.
    basis = f"The speech is {snr_db:.0f} dB above its background, in which nothing was identified."
    is_noticed = snr_db < NOISY_SNR_DB if events is None else UNIDENTIFIED in scores
    if is_noticed and snr_db < QUIET_SNR_DB:
        return answer(request, "background_sound", ["other"], basis=basis, source="acoustics")
    if snr_db <= QUIET_SNR_DB:
        return Label.unknown(f"{basis} It is not surely quiet, nor surely a sound.")
    if scores:
        return Label.unknown(f"{basis} Yet the detector has signs of {describe_scores(scores)}.")
    return answer(request, "background_sound", [], basis=basis, source="acoustics")


def _heard(
    request: LabelRequest, field: str, scores: dict[str, float], usual: tuple[str, ...]
) -> dict[str, float]:
    """The recording can vouch for a faint detection, but never adds a class by itself."""
    objection = request.objections.get(field)
    is_alone = objection and objection.on_conflict == "follow_audio"
    return _convincing(scores, () if is_alone else usual)


def _best_scores(
    events: Iterable[SoundEvent], kind: str, request: LabelRequest, field: str
) -> dict[str, float]:
    """Each detected class's highest score, strongest first, less those that review refused."""
    objection = request.objections.get(field)
    refused = objection.unsupported_classes if objection else ()
    scores: dict[str, float] = {}
    for event in sorted(events, key=lambda event: -event.score):
        if event.kind == kind and event.name not in refused:
            scores.setdefault(event.name, event.score)
    return scores


def _convincing(scores: dict[str, float], usual: tuple[str, ...] = ()) -> dict[str, float]:
    return {
        name: score
        for name, score in scores.items()
        if name != UNIDENTIFIED
        and score >= (USUAL_EVENT_SCORE if name in usual else MIN_EVENT_SCORE)
    }
