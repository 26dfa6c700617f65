"""Which Whisper hears which language, in each section that can run one."""

import re

from sa_pipeline.config.profile import Profile, RecognizerSettings, StageSettings
from sa_pipeline.errors import UsageError
from sa_pipeline.files import file_sha256
from sa_pipeline.models import hub
from sa_pipeline.stages.declaration import Backend, Revisions, packaged

WHISPER = "openai/whisper-small"
MANDARIN_WHISPER = "openai/whisper-large-v3-turbo"
_LARGER_WHISPER = re.compile(r"[\w-]+/(faster-)?whisper-(medium|large[\w-]*)(@.*)?")
"""Only the small one tells Cantonese from Mandarin, and is asked even when these do the rest."""


def whisper(factory: str) -> Backend:
    return Backend(factory, _revisions, "required", WHISPER)


def _revisions(settings: StageSettings) -> Revisions:
    from sa_pipeline.models import cantonese_probe

    assert isinstance(settings, RecognizerSettings)
    models = filter(None, (settings.model, settings.mandarin_model, settings.language_model))
    revisions = {model: hub.revision_of(model) for model in models} | packaged("silero-vad")
    return revisions | {"cantonese-probe": file_sha256(cantonese_probe.WEIGHTS)[:40]}


def for_timeline(settings: StageSettings, profile: Profile) -> StageSettings:
    return _with_whispers("timeline", settings, {"mandarin_model": MANDARIN_WHISPER})


def for_alignment(settings: StageSettings, profile: Profile) -> StageSettings:
    return _with_whispers("alignment", settings, _as_in_timeline(profile, {}))


def for_transcript(settings: StageSettings, profile: Profile) -> StageSettings:
    if settings.backend == "none" and settings.model:
        settings = settings.model_copy(update={"backend": "whisper"})
    defaults = _as_in_timeline(profile, {"mandarin_model": MANDARIN_WHISPER})
    return _with_whispers("transcript", settings, defaults)


def _as_in_timeline(profile: Profile, defaults: dict[str, str]) -> dict[str, str]:
    if profile.timeline.backend != "whisper":
        return defaults
    shared = {"model", "language_model", *defaults}
    return for_timeline(profile.timeline, profile).model_dump(include=shared)


def _with_whispers(name: str, settings: StageSettings, defaults: dict[str, str]) -> StageSettings:
    """A model that the user names hears every language that has not been given its own."""
    named = settings.model_dump(include={"mandarin_model", "language_model"}, exclude_none=True)
    if settings.backend != "whisper":
        if named:
            raise UsageError(f"{name}.{min(named)} is set, but only the backend 'whisper' has one")
        return settings
    if settings.model:
        is_larger = _LARGER_WHISPER.fullmatch(settings.model)
        defaults = {"language_model": WHISPER} if is_larger else {}
    return settings.model_copy(update=defaults | named)
