"""What a reviewer is shown and what it answers. It hears no audio."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

from sa_pipeline.schema.fields import LabelLanguage
from sa_pipeline.schema.labels import Label
from sa_pipeline.schema.state import SegmentState
from sa_pipeline.stages.predictions.consensus import Majority


@dataclass(frozen=True, slots=True, kw_only=True)
class Case:
    """One segment before the reviewer."""

    state: SegmentState
    fields: tuple[str, ...]
    """The fields to judge. The others are settled, or have been disputed already."""
    labels: Mapping[str, Label]
    settled: Mapping[str, Majority]
    """For the fields of a whole speaker or recording: what the other segments agree on."""
    usual_emotion_scores: Mapping[str, float]
    """The mean over the speaker's other segments; empty if there are too few."""
    adjacent_labels: tuple[Mapping[str, Label], ...]
    """The labels of the segments before and after."""
    label_language: LabelLanguage

    @property
    def voice_type(self) -> str | None:
        """The gender on whose scale pitch is read: a drifting label must not move the scale."""
        majority = self.settled.get("gender")
        return majority.name if majority else self.labels["gender"].only_class


@dataclass(frozen=True, slots=True)
class Verdict:
    reason: str
    rule: str | None = None
    """The check that objects; None accepts the label."""
    unsupported_classes: tuple[str, ...] = ()


class Reviewer(Protocol):
    """A second opinion on the labels that the rules accept."""

    def review(self, cases: Sequence[Case]) -> list[dict[str, Verdict]]:
        """Answer each case in order. A field that is left out keeps the rules' verdict."""
