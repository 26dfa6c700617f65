"""Vocal events, environment and background, from the original audio and never from the words."""

from collections.abc import Iterable

from sa_pipeline.agents.cpu_labeler.answers import answer, chance_inside, describe_scores
from sa_pipeline.agents.evidence import LabelRequest
from sa_pipeline.agents.scales import NOISY_SNR_DB, QUIET_SNR_DB
from sa_pipeline.models.protocols import UNIDENTIFIED
from sa_pipeline.schema.labels import Label
from sa_pipeline.schema.priors import SoundEvent

MIN_EVENT_SCORE = 0.3
SNR_ERROR_DB = 3.0
USUAL_EVENT_SCORE = MIN_EVENT_SCORE / 2
"""Enough for a class that the recording as a whole also has."""


def paralinguistic(request: LabelRequest) -> Label:
    events = request.evidence.vocal_events
    if events is None:
        return Label.unknown("No detector listened for vocal events.")
    scores = best_scores(events, "vocal", request, "paralinguistic")
    heard = convincing(scores)
    if UNIDENTIFIED in scores and not heard:
        return Label.unknown("The detector names no vocal event, but cannot rule one out.")
    if scores and not heard:
        return Label.unknown(f"Only faint signs of {describe_scores(scores)}.")
    return answer(
        request,
        "paralinguistic",
        list(heard),
        confidence=min(heard.values(), default=None),
        basis=f"Detected: {describe_scores(heard) or 'no vocal event'}.",
        source="vocal_events",
    )


def environment(request: LabelRequest) -> Label:
    events = request.evidence.scene_events
    if events is None:
        return Label.unknown("No detector listened for the kind of space.")
    scene = request.evidence.recording_scene
    usual = (scene.environment,) if scene and scene.environment else ()
    heard = _heard(request, "environment", "scene", usual)
    if not heard:
        return Label.unknown("The detector recognised no kind of space.")
    top = next(iter(heard))
    basis = f"Detected: {describe_scores(heard)}."
    return answer(
        request, "environment", [top], confidence=heard[top], basis=basis, source="scene_events"
    )


def background_sound(request: LabelRequest) -> Label:
    scene = request.evidence.recording_scene
    usual = scene.background_sounds if scene else ()
    if heard := _heard(request, "background_sound", "background", usual):
        return answer(
            request,
            "background_sound",
            list(heard),
            confidence=min(heard.values()),
            basis=f"Detected: {describe_scores(heard)}.",
            source="scene_events",
        )
    acoustics = request.evidence.acoustics
    if acoustics is None or acoustics.snr_db is None:
        return Label.unknown("No sound was detected, and the background's level is not known.")
    snr_db = acoustics.snr_db
    basis = f"The speech is {snr_db:.0f} dB above its background, in which nothing was identified."
    if NOISY_SNR_DB <= snr_db <= QUIET_SNR_DB:
        return Label.unknown(f"{basis} That is neither surely quiet nor surely noisy.")
    if snr_db < NOISY_SNR_DB and request.evidence.scene_events is not None:
        return Label.unknown(f"{basis} The detector heard nothing: it may be an echo or a hiss.")
    return answer(
        request,
        "background_sound",
        [] if snr_db > QUIET_SNR_DB else ["other"],
        confidence=chance_inside(snr_db, (NOISY_SNR_DB, QUIET_SNR_DB), SNR_ERROR_DB),
        basis=basis,
        source="acoustics",
    )


def _heard(
    request: LabelRequest, field: str, kind: str, usual: tuple[str, ...]
) -> dict[str, float]:
    """The recording can vouch for a faint detection, but never adds a class by itself."""
    scores = best_scores(request.evidence.scene_events or (), kind, request, field)
    objection = request.objections.get(field)
    if objection and objection.on_conflict == "follow_audio":
        usual = ()
    vouched = {name: s for name, s in scores.items() if name in usual and s >= USUAL_EVENT_SCORE}
    return convincing(scores) | vouched


def best_scores(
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


def convincing(scores: dict[str, float]) -> dict[str, float]:
    return {name: score for name, score in scores.items() if score >= MIN_EVENT_SCORE}
