"""Hands each field to its rule, and holds every answer to the reviewer's objection."""

from collections.abc import Callable, Sequence
from functools import partial

from sa_pipeline import observe
from sa_pipeline.config.profile import StageSettings
from sa_pipeline.models.heads import VoiceHeads, shared_heads
from sa_pipeline.models.runtime import Runtime
from sa_pipeline.schema.labels import Label
from sa_pipeline.stages.predictions.cpu_labeler import affect, prosody, scene, speaker, voice
from sa_pipeline.stages.predictions.cpu_labeler.ear import Ear
from sa_pipeline.stages.predictions.evidence import Labeler, LabelRequest, Objection


class CpuLabeler:
    def __init__(self, model: VoiceHeads) -> None:
        self._model = model

    def label(self, requests: Sequence[LabelRequest]) -> list[dict[str, Label]]:
        ear = Ear(self._model)
        rules: dict[str, Callable[[LabelRequest], Label]] = {
            "gender": partial(speaker.trait, ear, "gender"),
            "age": partial(speaker.trait, ear, "age"),
            "accent": speaker.accent,
            "pitch": prosody.pitch,
            "speed": prosody.speed,
            "rhythm": prosody.rhythm,
            "tone": prosody.tone,
            "texture": voice.texture,
            "pronunciation": voice.pronunciation,
            "emotion": partial(affect.emotion, ear),
            "paralinguistic": scene.paralinguistic,
            "environment": scene.environment,
            "background_sound": scene.background_sound,
        }
        answers = []
        for request in requests:
            answers.append(
                {
                    field: _obey(rules.get(field, _unknown)(request), request.objections.get(field))
                    for field in request.fields
                }
            )
            observe.progress(len(answers), len(requests))
        return answers


def _unknown(request: LabelRequest) -> Label:
    return Label.unknown("No model labels this field: give it a `backend`, or correct it yourself.")


def _obey(label: Label, objection: Objection | None) -> Label:
    """Only a voice that differs from its speaker's is insisted on: the speaker may be wrong."""
    if objection is None or label.classes is None or objection.rule == "speaker_drift":
        return label
    is_unsupported = bool(set(label.classes) & set(objection.unsupported_classes))
    is_repeated = objection.on_conflict == "abstain" and label.classes == objection.label.classes
    if is_unsupported or is_repeated:
        return Label.unknown(f"Withdrawn after review: {objection.reason}")
    return label


def load(settings: StageSettings, runtime: Runtime) -> Labeler:
    return CpuLabeler(shared_heads(runtime))
