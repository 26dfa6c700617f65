"""A profile's models, each loaded when first needed and then kept for every recording."""

from typing import Any

from sa_pipeline.config.profile import Profile
from sa_pipeline.engine.backends import (
    BACKENDS,
    Revisions,
    backend_of,
    import_factory,
    settings_of,
)
from sa_pipeline.errors import ModelError, PipelineError
from sa_pipeline.models.runtime import Runtime


class Adapters:
    def __init__(self, profile: Profile, runtime: Runtime) -> None:
        self.runtime = runtime
        self.settings = {stage: settings_of(profile, stage) for stage in BACKENDS}
        self.backends = {stage: backend_of(stage, self.settings[stage]) for stage in BACKENDS}
        self._loaded: dict[str, Any] = {}
        self._revisions: dict[str, Revisions] = {}

    def is_off(self, stage: str) -> bool:
        return self.backends[stage].factory is None

    def get(self, stage: str) -> Any:
        """The stage's adapter, or None where its backend runs nothing."""
        factory, settings = self.backends[stage].factory, self.settings[stage]
        if factory and stage not in self._loaded:
            try:
                self._loaded[stage] = import_factory(factory)(settings, self.runtime)
            except PipelineError:
                raise
            except Exception as error:  # each library has its own ways to refuse a model
                name = settings.model or settings.backend
                raise ModelError(f"cannot load the {stage} model {name!r}: {error}") from error
        return self._loaded.get(stage)

    def revisions(self, stage: str) -> Revisions:
        if stage not in self._revisions:
            self._revisions[stage] = self.backends[stage].revisions(self.settings[stage])
        return self._revisions[stage]
