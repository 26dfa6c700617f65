"""Who answers for an own field whose declaration names a `backend`."""

import json
from collections.abc import Callable, Mapping
from functools import lru_cache, partial
from typing import TYPE_CHECKING, Any

from sa_pipeline.config.own_fields import PERSON
from sa_pipeline.config.profile import Profile, StageSettings
from sa_pipeline.errors import ModelError, PipelineError
from sa_pipeline.models.runtime import Runtime
from sa_pipeline.stages.declaration import import_factory

if TYPE_CHECKING:
    from sa_pipeline.stages.predictions.evidence import Labeler

KEPT_ADAPTERS = 32


def named_in(profile: Profile) -> dict[str, dict[str, Any]]:
    """By field, all that decides its labels beside its contract."""
    named = {}
    for name, own in profile.own_fields.items():
        if own.backend:
            named[name] = own.model_dump(mode="json", include=set(StageSettings.model_fields))
        if own.backend and own.has_adapter:
            revision = str(getattr(import_factory(own.backend), "revision", ""))
            named[name] |= {"revision": revision, "seed": profile.seed}
    return named


def loaders(named: Mapping[str, Any], runtime: Runtime) -> dict[str, Callable[[], "Labeler"]]:
    return {name: partial(_load, json.dumps(each), runtime) for name, each in named.items()}


@lru_cache(KEPT_ADAPTERS)
def _load(described: str, runtime: Runtime) -> "Labeler":
    from sa_pipeline.stages.predictions.evidence import Nobody

    stored = json.loads(described)
    settings = StageSettings(**{key: stored[key] for key in StageSettings.model_fields})
    if settings.backend == PERSON:
        return Nobody()
    try:
        return import_factory(settings.backend)(settings, runtime)
    except PipelineError:
        raise
    except Exception as error:  # each library has its own ways to refuse a model
        raise ModelError(f"cannot load the backend {settings.backend}: {error}") from error
