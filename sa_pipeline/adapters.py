"""The names that an adapter of your own needs: see docs/models.md. They are a public interface."""

from sa_pipeline.audio.clips import Audio, Clip
from sa_pipeline.config.profile import StageSettings
from sa_pipeline.models.runtime import Runtime
from sa_pipeline.schema.labels import Label
from sa_pipeline.schema.priors import SoundEvent
from sa_pipeline.schema.speech import Segment
from sa_pipeline.speech.protocols import Correction
from sa_pipeline.stages.predictions.evidence import LabelRequest

__all__ = [
    "Audio",
    "Clip",
    "Correction",
    "Label",
    "LabelRequest",
    "Runtime",
    "Segment",
    "SoundEvent",
    "StageSettings",
]
