"""Emotion and vocal events, from their priors."""

from dataclasses import replace

from sa_pipeline.agents.cpu_labeler.answers import answer, describe_scores
from sa_pipeline.agents.evidence import LabelRequest
from sa_pipeline.config.wording import emotion_words
from sa_pipeline.models.heads import MIN_CONFIDENCE
from sa_pipeline.schema.fields import Intensity
from sa_pipeline.schema.labels import Label

LONE_EMOTION_MARGIN = 0.1
"""How much surer an emotion must be that the speaker's adjacent turns do not share."""
STRONG_FROM = 0.85
WEAK_FROM_NEUTRAL = 0.2


def emotion(request: LabelRequest) -> Label:
    prior = request.evidence.emotion_prior or {}
    scores = {name: score for name, score in prior.items() if score is not None}
    if not scores:
        return Label.unknown("No emotion model answered on this clip.")
    top = max(scores, key=scores.__getitem__)
    basis, needed = f"The emotion model gives {describe_scores(scores)}.", MIN_CONFIDENCE["emotion"]
    nearby = {
        turn.likely_emotion
        for turn in request.evidence.neighbours or ()
        if turn.is_same_speaker and turn.likely_emotion
    }
    if top != "neutral" and nearby and top not in nearby:
        basis += f" The speaker's adjacent turns sound {' and '.join(sorted(nearby))}."
        needed += LONE_EMOTION_MARGIN
    if scores[top] < needed:
        return Label.unknown(f"{basis} None reaches {needed:.2f}.")
    label = answer(
        request, "emotion", [top], confidence=scores[top], basis=basis, source="emotion_prior"
    )
    if label.classes is None:
        return label
    intensity = _intensity(top, scores)
    words = emotion_words(top, intensity, request.label_language)
    return replace(label, value=words, intensity=intensity)


def _intensity(top: str, scores: dict[str, float]) -> Intensity:
    """How plainly the emotion stands out from a neutral voice."""
    if top == "neutral":
        return "medium"
    if scores[top] >= STRONG_FROM:
        return "strong"
    return "weak" if scores.get("neutral", 0) >= WEAK_FROM_NEUTRAL else "medium"
