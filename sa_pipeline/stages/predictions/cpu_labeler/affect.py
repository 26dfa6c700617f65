"""Emotion: a class where one is earned, else calm or agitated, else null."""

from sa_pipeline.models.hearing import EMOTION_LANGUAGES
from sa_pipeline.models.protocols import UNIDENTIFIED
from sa_pipeline.schema.fields import EMOTIONS
from sa_pipeline.schema.labels import Label
from sa_pipeline.stages.predictions.cpu_labeler.answers import answer, describe_scores
from sa_pipeline.stages.predictions.cpu_labeler.ear import Ear
from sa_pipeline.stages.predictions.evidence import LabelRequest

MIN_UNMEASURED_SCORE = 0.45


def emotion(ear: Ear, request: LabelRequest) -> Label:
    prior = request.evidence.emotion_prior or {}
    if not (given := {name: score for name, score in prior.items() if score is not None}):
        return Label.unknown("No emotion model answered on this clip.")
    objection = request.objections.get("emotion")
    refused = objection.unsupported_classes if objection else ()
    top = max(given, key=given.__getitem__)
    if request.is_emotion_unmeasured and given[top] >= MIN_UNMEASURED_SCORE and top not in refused:
        basis = f"The emotion model, whose accuracy is unmeasured, gives {describe_scores(given)}."
        return answer(
            request, "emotion", [top], margin=given[top], basis=basis, source="emotion_prior"
        )

    usual = ear.usual(request)
    if not (scores := ear.emotion_scores(ear.own(request), usual)):
        return Label.unknown("The emotion head heard too little of this voice alone.")
    if request.is_emotion_unmeasured or request.spoken_language not in EMOTION_LANGUAGES:
        scores = {name: score for name, score in scores.items() if name not in EMOTIONS}
        if not scores:
            return Label.unknown("Calm or agitated can only be told against more of the speaker.")
    basis = "On this clip alone"
    if usual and usual.is_baseline:
        basis = f"Against the speaker's {usual.clips} clips"
    basis += f": {describe_scores(scores)}."
    if any(event.name == UNIDENTIFIED for event in request.evidence.vocal_events or ()):
        refused += ("neutral", "calm")
        basis += " A laugh or a sob cannot be ruled out."
    for name, confidence in ear.earned(request, "emotion", scores).items():
        if name not in refused:
            return answer(
                request,
                "emotion",
                [name],
                confidence=confidence,
                basis=basis,
                source="emotion_prior",
            )
    if objection:
        return Label.unknown(f"Withdrawn after review: {objection.reason}")
    return Label.unknown(f"{basis} At such scores, no class is right often enough.")
