"""Hands each field to its rule, and holds every answer to the reviewer's objection."""

from collections.abc import Callable, Sequence
from functools import partial

from sa_pipeline import observe
from sa_pipeline.agents.cpu_labeler import affect, prosody, scene, speaker, voice
from sa_pipeline.agents.evidence import Labeler, LabelRequest, Objection
from sa_pipeline.config.profile import StageSettings
from sa_pipeline.models.heads import shared_heads
from sa_pipeline.models.runtime import Runtime
from sa_pipeline.schema.labels import Label

CLEAR_SUPPORT = 0.7
"""The confidence that another class needs where the contract says to abstain."""


class CpuLabeler:
    def __init__(self, listen: speaker.Listen) -> None:
        self._listen = listen

    def label(self, requests: Sequence[LabelRequest]) -> list[dict[str, Label]]:
        ear = speaker.Ear(self._listen)
        rules: dict[str, Callable[[LabelRequest], Label]] = {
            "gender": partial(speaker.gender, ear),
            "age": partial(speaker.age, ear),
            "accent": speaker.accent,
            "pitch": prosody.pitch,
            "speed": prosody.speed,
            "rhythm": prosody.rhythm,
            "tone": prosody.tone,
            "texture": voice.texture,
            "pronunciation": voice.pronunciation,
            "emotion": affect.emotion,
            "paralinguistic": scene.paralinguistic,
            "environment": scene.environment,
            "background_sound": scene.background_sound,
        }
        answers = []
        for request in requests:
            answers.append(
                {
                    field: _obey(rules[field](request), request.objections.get(field))
                    for field in request.fields
                }
            )
            observe.progress(len(answers), len(requests))
        return answers


def _obey(label: Label, objection: Objection | None) -> Label:
    if objection is None or label.classes is None:
        return label
    is_unsupported = bool(set(label.classes) & set(objection.unsupported_classes))
    if objection.on_conflict == "abstain":
        is_new = label.classes != objection.label.classes and not is_unsupported
        stands = is_new and (label.confidence or 0) >= CLEAR_SUPPORT
    else:
        stands = not (objection.on_conflict == "follow_audio" and is_unsupported)
    return label if stands else Label.unknown(f"Withdrawn after review: {objection.reason}")


def load(settings: StageSettings, runtime: Runtime) -> Labeler:
    return CpuLabeler(shared_heads(runtime).listen)
