"""Gender and age, from the clip and all its speaker's speech; the accent, from the language."""

from dataclasses import replace

from sa_pipeline.languages import language_for
from sa_pipeline.models.hearing import Hearing, blended
from sa_pipeline.schema.contracts import EvidenceKind
from sa_pipeline.schema.labels import Label
from sa_pipeline.stages.predictions.cpu_labeler.answers import answer, describe_scores
from sa_pipeline.stages.predictions.cpu_labeler.ear import Ear
from sa_pipeline.stages.predictions.evidence import LabelRequest

LONG_CLIP_SECONDS = 1.5
MIN_LANGUAGE_CONFIDENCE = 0.6


def trait(ear: Ear, field: str, request: LabelRequest) -> Label:
    """`gender` or `age`."""
    own, usual = ear.own(request), ear.usual(request)
    if usual is None:
        return _stated(ear, request, field, own, "On this clip", "clip")
    if _is_someone_else(ear, request, own, usual):
        why = "On this clip alone, since its speaker's other clips are of another gender"
        return _stated(ear, request, field, own, why, "clip")
    why = f"On this clip and the speaker's {usual.clips} clips"
    if own is None or _history_leads(request):
        why = f"On the speaker's {usual.clips} clips"
        return _stated(ear, request, field, usual, why, "speaker_speech")
    return _stated(ear, request, field, blended(own, usual), why, "speaker_speech")


def accent(request: LabelRequest) -> Label:
    language, confidence = request.spoken_language, request.language_confidence
    if request.evidence.clip is None or language is None:
        return Label.unknown("The spoken language is not known.")
    source = "given" if confidence is None else f"recognised with probability {confidence:.2f}"
    basis = f"The language `{language}` was {source}; no accent within it is judged."
    own = language_for(language)
    name = own.name_in(request.label_language) if own.accent == "other" else None
    if confidence is not None and confidence < MIN_LANGUAGE_CONFIDENCE:
        return Label.unknown(f"The language `{language}` has a probability of {confidence:.2f}.")
    if own.accent == "other" and name is None:
        return Label.unknown(f"The wording has no name for the language `{language}`.")
    label = answer(request, "accent", [own.accent], margin=confidence, basis=basis, source="clip")
    return replace(label, value=name) if label.only_class == "other" else label


def _history_leads(request: LabelRequest) -> bool:
    """The contract distrusts the clip: it is very short, or overlapped."""
    return request.priority[:1] == ("speaker_history",)


def _is_someone_else(ear: Ear, request: LabelRequest, own: Hearing | None, usual: Hearing) -> bool:
    """Review then disputes the gender, which keeps a clip with the wrong speaker from training."""
    if own is None or own.seconds < LONG_CLIP_SECONDS or _history_leads(request):
        return False
    alone, usually = (
        ear.earned(request, "gender", ear.trait_scores("gender", each)) for each in (own, usual)
    )
    return bool(alone and usually) and alone.keys() != usually.keys()


def _stated(
    ear: Ear,
    request: LabelRequest,
    field: str,
    voice: Hearing | None,
    why: str,
    source: EvidenceKind,
) -> Label:
    if not (scores := ear.trait_scores(field, voice)):
        return Label.unknown(f"The {field} head heard too little of this voice alone.")
    basis = f"{why}: {describe_scores(scores)}."
    for name, confidence in ear.earned(request, field, scores).items():
        return answer(request, field, [name], confidence=confidence, basis=basis, source=source)
    if field == "gender" and "child" in ear.earned(request, "age", ear.trait_scores("age", voice)):
        return Label.unknown("The voice is a child's, whose gender cannot be heard.")
    return Label.unknown(f"{basis} At such scores, no class is right often enough.")
