"""The backends that each stage can use, and what of them goes into a fingerprint."""

import importlib
import importlib.metadata
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

from sa_pipeline.config.loading import suggestion
from sa_pipeline.config.profile import Profile, RecognizerSettings, ServedSettings, StageSettings
from sa_pipeline.config.prompts import prompt_files
from sa_pipeline.errors import ModelError, UsageError
from sa_pipeline.models import hub

Revisions = dict[str, str]


def _no_model(settings: StageSettings) -> Revisions:
    return {}


def _hub_model(settings: StageSettings) -> Revisions:
    assert settings.model
    return {settings.model: hub.revision_of(settings.model)}


def _served_model(settings: StageSettings) -> Revisions:
    """A server tells no revision, and planning must not need one to be up."""
    assert settings.model
    return {settings.model: settings.model}


def _served_with_vad(settings: StageSettings) -> Revisions:
    return _served_model(settings) | _packaged("silero-vad")


def _whispers_with_vad(settings: StageSettings) -> Revisions:
    assert isinstance(settings, RecognizerSettings)
    models = filter(None, (settings.model, settings.mandarin_model, settings.language_model))
    return {model: hub.revision_of(model) for model in models} | _packaged("silero-vad")


def _packaged(package: str) -> Revisions:
    return {package: importlib.metadata.version(package)}


def _voice_encoder(settings: StageSettings) -> Revisions:
    return _hub_model(settings) if settings.model else _packaged("resemblyzer")


def _heads(settings: StageSettings) -> Revisions:
    from sa_pipeline.models import heads

    return {"voice-heads": heads.revision()}


@dataclass(frozen=True)
class Backend:
    factory: str | None
    """`module:function`, called with the stage's settings and the runtime. None runs nothing."""
    revisions: Callable[[StageSettings], Revisions] = _no_model
    model: Literal["required", "optional", "never"] = "never"
    default_model: str | None = None
    config_files: tuple[str, ...] = ()
    """Prompts and wording in `assets_config/` that its results depend on."""


def _revisions_in(module: str) -> Callable[[StageSettings], Revisions]:
    return lambda settings: import_factory(f"{module}:revisions")(settings)


def _with_own_revisions(module: str) -> Backend:
    """A backend whose module knows its default model and where that comes from."""
    return Backend(f"{module}:load", _revisions_in(module), "optional")


def _whisper(factory: str) -> Backend:
    return Backend(factory, _whispers_with_vad, "required", WHISPER)


WHISPER = "openai/whisper-small"
MANDARIN_WHISPER = "openai/whisper-large-v3-turbo"
_LARGER_WHISPER = re.compile(r"[\w-]+/(faster-)?whisper-(medium|large[\w-]*)(@.*)?")
"""Only the small one tells Cantonese from Mandarin, and is asked even when these do the rest."""
_WITH_OPTIONS = ("fullsubnet", "demucs", "emotion2vec", "transformers", "onnx", "yamnet")
WORDING_FILES = ("wording/zh.yaml", "wording/en.yaml")
SERVED = "openai"
TRANSCRIPTIONS = "transcriptions"
_OMNI = "Qwen/Qwen3-Omni-30B-A3B-Instruct"
_NONE = Backend(None)

BACKENDS: dict[str, dict[str, Backend]] = {
    "enhancement": {
        "spectral": Backend("sa_pipeline.models.spectral_denoiser:load"),
        "fullsubnet": _with_own_revisions("sa_pipeline.models.fullsubnet"),
        "demucs": _with_own_revisions("sa_pipeline.models.demucs"),
        "none": _NONE,
    },
    "timeline": {
        "whisper": _whisper("sa_pipeline.stages.timelines.whisper:load"),
        SERVED: Backend(
            "sa_pipeline.stages.timelines.moss.timeline:load",
            _served_with_vad,
            "required",
            "OpenMOSS-Team/MOSS-Transcribe-Diarize",
        ),
    },
    "segmentation": {
        "pyannote": Backend(
            "sa_pipeline.models.segmentation:load",
            _revisions_in("sa_pipeline.models.segmentation"),
            "required",
            "onnx-community/pyannote-segmentation-3.0",
        ),
        "none": _NONE,
    },
    "embedding": {
        "ge2e": Backend("sa_pipeline.models.voice_encoder:load", _voice_encoder, "optional"),
        "onnx": Backend(
            "sa_pipeline.models.onnx_embedder:load",
            _revisions_in("sa_pipeline.models.onnx_embedder"),
            "required",
        ),
    },
    "alignment": {
        "whisper": _whisper("sa_pipeline.stages.timelines.whisper:load_for_alignment"),
        "none": _NONE,
    },
    "transcript": {
        "whisper": _whisper("sa_pipeline.stages.transcripts.redecode:load"),
        "none": _NONE,
        SERVED: Backend(
            "sa_pipeline.stages.transcripts.served_corrector:load",
            _served_model,
            "required",
            _OMNI,
            prompt_files("transcript"),
        ),
        TRANSCRIPTIONS: Backend(
            "sa_pipeline.stages.transcripts.served_recognizer:load", _served_model, "required"
        ),
        "transformers": Backend(
            "sa_pipeline.stages.transcripts.transformers_recognizer:load", _hub_model, "required"
        ),
    },
    "emotion": {
        "heads": Backend("sa_pipeline.models.heads:load", _heads),
        "emotion2vec": _with_own_revisions("sa_pipeline.models.emotion2vec"),
        "transformers": Backend(
            "sa_pipeline.models.audio_classifier:load_emotion",
            _hub_model,
            "required",
            config_files=("classifier_labels.yaml",),
        ),
        "none": _NONE,
    },
    "events": {
        "heads": Backend("sa_pipeline.models.heads:load", _heads),
        "yamnet": Backend(
            "sa_pipeline.models.yamnet:load",
            _revisions_in("sa_pipeline.models.yamnet"),
            "optional",
            config_files=("classifier_labels.yaml",),
        ),
        "transformers": Backend(
            "sa_pipeline.models.audio_classifier:load_events",
            _hub_model,
            "required",
            "MIT/ast-finetuned-audioset-10-10-0.4593",
            ("classifier_labels.yaml",),
        ),
        "none": _NONE,
    },
    "labeling": {
        "measured": Backend(
            "sa_pipeline.stages.predictions.cpu_labeler:load", _heads, config_files=WORDING_FILES
        ),
        SERVED: Backend(
            "sa_pipeline.stages.predictions.served_labeler:load",
            _served_model,
            "required",
            _OMNI,
            (*prompt_files("labeling", "fields"), *WORDING_FILES),
        ),
    },
    "review": {
        "rules": _NONE,
        SERVED: Backend(
            "sa_pipeline.stages.reviews.served_reviewer:load",
            _served_model,
            "required",
            "Qwen/Qwen3.6-27B",
            prompt_files("review", "fields"),
        ),
    },
}


def backend_of(stage: str, settings: StageSettings) -> Backend:
    if ":" in settings.backend:
        return Backend(settings.backend, _own_adapter, "optional")
    known = BACKENDS[stage]
    if settings.backend not in known:
        raise UsageError(
            f"{stage}.backend is {settings.backend!r}, but must be one of {', '.join(known)}, "
            f"or package.module:function.{suggestion(settings.backend, known)}"
        )
    return known[settings.backend]


def may_sample(settings: StageSettings) -> bool:
    """Whether the seed can bear on a result. The built-in local backends draw nothing."""
    return settings.backend in (SERVED, TRANSCRIPTIONS) or ":" in settings.backend


def settings_of(profile: Profile, stage: str) -> StageSettings:
    """The stage's settings, checked against its backend and with its model filled in."""
    settings: StageSettings = getattr(profile, stage)
    if (stage, settings.backend) == ("transcript", "none") and settings.model:
        settings = settings.model_copy(update={"backend": "whisper"})
    backend = backend_of(stage, settings)
    if (
        isinstance(settings, ServedSettings)
        and settings.backend in (SERVED, TRANSCRIPTIONS)
        and not settings.base_url
    ):
        raise UsageError(
            f"the backend {settings.backend!r} needs {stage}.base_url, "
            "such as http://127.0.0.1:8000/v1"
        )
    if settings.options and ":" not in settings.backend and settings.backend not in _WITH_OPTIONS:
        raise UsageError(f"{stage}.options is set, but the backend {settings.backend!r} has none")
    if settings.model and backend.model == "never":
        raise UsageError(
            f"{stage}.model is set, but the backend {settings.backend!r} takes no model: "
            f"set {stage}.backend too ({', '.join(BACKENDS[stage])})"
        )
    if isinstance(settings, RecognizerSettings):
        settings = _with_whispers(profile, stage, settings)
    if settings.model or backend.model != "required":
        return settings
    if backend.default_model is None:
        raise UsageError(f"the backend {settings.backend!r} needs {stage}.model")
    return settings.model_copy(update={"model": backend.default_model})


def _with_whispers(profile: Profile, stage: str, settings: RecognizerSettings) -> StageSettings:
    """A model that the user names hears every language that has not been given its own."""
    named = settings.model_dump(include={"mandarin_model", "language_model"}, exclude_none=True)
    if settings.backend != "whisper":
        if named:
            raise UsageError(f"{stage}.{min(named)} is set, but only the backend 'whisper' has one")
        return settings
    if settings.model:
        is_larger = _LARGER_WHISPER.fullmatch(settings.model)
        return settings.model_copy(
            update={"language_model": WHISPER if is_larger else None} | named
        )
    defaults = {} if stage == "alignment" else {"mandarin_model": MANDARIN_WHISPER}
    if stage != "timeline" and profile.timeline.backend == "whisper":
        shared = {"model", "language_model", *defaults}
        defaults = settings_of(profile, "timeline").model_dump(include=shared)
    return settings.model_copy(update=defaults | named)


def import_factory(name: str) -> Any:
    module, _, function = name.partition(":")
    try:
        return getattr(importlib.import_module(module), function)
    except (ImportError, AttributeError) as error:
        raise ModelError(f"cannot load the backend {name}: {error}") from error


def _own_adapter(settings: StageSettings) -> Revisions:
    """A user's factory may carry a `revision` attribute, changed whenever its results change."""
    return {settings.backend: str(getattr(import_factory(settings.backend), "revision", ""))}
