"""What the rules share: wording an answer, and how sure a measured class is."""

from bisect import bisect_right
from collections.abc import Sequence
from math import inf
from statistics import NormalDist

from sa_pipeline.agents.evidence import LabelRequest
from sa_pipeline.config.wording import Details, class_words, load_wording
from sa_pipeline.schema.contracts import EvidenceKind
from sa_pipeline.schema.labels import Label

WEAK_DISCOUNT = 0.8
"""What is left of a confidence that rests on evidence which the contract calls weak."""
MIN_WEAK_CONFIDENCE = 0.55


def details(request: LabelRequest) -> Details:
    return load_wording(request.label_language).details


def answer(
    request: LabelRequest,
    field: str,
    classes: Sequence[str],
    *,
    confidence: float | None,
    basis: str,
    source: EvidenceKind,
    detail: str | None = None,
) -> Label:
    """The label in words, or null if it is doubtful and its source is only weak evidence."""
    if source in request.weak_evidence:
        confidence = confidence and confidence * WEAK_DISCOUNT
        if confidence is not None and confidence < MIN_WEAK_CONFIDENCE:
            return Label.unknown(f"{basis} Too doubtful, since `{source}` is weak evidence here.")
        basis += f" `{source}` is weak evidence here."
    words = class_words(field, classes, request.label_language)
    if detail:
        words += load_wording(request.label_language).punctuation.clause + detail
    return Label(words, tuple(classes), confidence and round(confidence, 3), basis)


def chance_inside(value: float, edges: Sequence[float], error: float) -> float:
    """The chance that the true value lies between the same edges, given a normal error."""
    bounds = (-inf, *edges, inf)
    step = bisect_right(edges, value)
    spread = NormalDist(value, error)
    return spread.cdf(bounds[step + 1]) - spread.cdf(bounds[step])


def describe_scores(scores: dict[str, float]) -> str:
    ranked = sorted(scores.items(), key=lambda item: -item[1])
    return ", ".join(f"{name} {score:.2f}" for name, score in ranked[:3])
