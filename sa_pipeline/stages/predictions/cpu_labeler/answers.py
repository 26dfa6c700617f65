"""What the rules share: wording an answer, and how sure a measured class is."""

from bisect import bisect_right
from collections.abc import Sequence
from math import inf
from statistics import NormalDist

from sa_pipeline.config.wording import Details, class_words, load_wording
from sa_pipeline.schema.contracts import EvidenceKind
from sa_pipeline.schema.labels import Label
from sa_pipeline.stages.predictions.evidence import LabelRequest

NEEDED_ON_WEAK_EVIDENCE = 0.7
"""The confidence or margin that a label needs where the contract calls its source weak."""


def details(request: LabelRequest) -> Details:
    return load_wording(request.label_language).details


def answer(
    request: LabelRequest,
    field: str,
    classes: Sequence[str],
    *,
    basis: str,
    source: EvidenceKind,
    confidence: float | None = None,
    margin: float | None = None,
    detail: str | None = None,
) -> Label:
    """The label in words, or null if it is doubtful and its source is only weak evidence.

    `confidence` is a fitted chance of being right. `margin` is any other sign of it, from 0 to 1,
    such as a measure's distance from an edge, and is not shown.
    """
    if source in request.weak_evidence:
        support = margin if confidence is None else confidence
        if support is not None and support < NEEDED_ON_WEAK_EVIDENCE:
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
