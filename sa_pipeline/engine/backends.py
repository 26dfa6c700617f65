"""The backend and settings that a profile chooses for each section, and their models."""

from typing import Any

from sa_pipeline.config.loading import suggestion
from sa_pipeline.config.profile import Profile, ServedSettings, StageSettings
from sa_pipeline.errors import ModelError, PipelineError, UsageError
from sa_pipeline.models.runtime import Runtime
from sa_pipeline.stages import SECTIONS
from sa_pipeline.stages.declaration import Backend, Revisions, import_factory


class Adapters:
    """A profile's models, each loaded when first needed and then kept for every recording."""

    def __init__(self, profile: Profile, runtime: Runtime) -> None:
        self.runtime = runtime
        self.settings = {name: settings_of(profile, name) for name in SECTIONS}
        self.backends = {name: backend_of(name, self.settings[name]) for name in SECTIONS}
        self._loaded: dict[str, Any] = {}
        self._revisions: dict[str, Revisions] = {}

    def is_off(self, section: str) -> bool:
        return self.backends[section].factory is None

    def may_sample(self, section: str) -> bool:
        """Whether the seed can bear on a result. The built-in local backends draw nothing."""
        return self.backends[section].is_served or ":" in self.settings[section].backend

    def get(self, section: str) -> Any:
        """The section's adapter, or None where its backend runs nothing."""
        factory, settings = self.backends[section].factory, self.settings[section]
        if factory and section not in self._loaded:
            try:
                self._loaded[section] = import_factory(factory)(settings, self.runtime)
            except PipelineError:
                raise
            except Exception as error:  # each library has its own ways to refuse a model
                name = settings.model or settings.backend
                raise ModelError(f"cannot load the {section} model {name!r}: {error}") from error
        return self._loaded.get(section)

    def revisions(self, section: str) -> Revisions:
        if section not in self._revisions:
            self._revisions[section] = self.backends[section].revisions(self.settings[section])
        return self._revisions[section]


def backend_of(section: str, settings: StageSettings) -> Backend:
    if ":" in settings.backend:
        return Backend(settings.backend, _own_adapter, "optional", has_options=True)
    known = SECTIONS[section].backends
    if settings.backend not in known:
        raise UsageError(
            f"{section}.backend is {settings.backend!r}, but must be one of {', '.join(known)}, "
            f"or package.module:function.{suggestion(settings.backend, known)}"
        )
    return known[settings.backend]


def settings_of(profile: Profile, section: str) -> StageSettings:
    """The section's settings, checked against its backend and with its model filled in."""
    backend_of(section, getattr(profile, section))  # a misspelt name explains any other fault
    settings = SECTIONS[section].complete(getattr(profile, section), profile)
    backend, its_name = backend_of(section, settings), f"the backend {settings.backend!r}"
    if backend.is_served and isinstance(settings, ServedSettings) and not settings.base_url:
        raise UsageError(f"{its_name} needs {section}.base_url, such as http://127.0.0.1:8000/v1")
    if settings.options and not backend.has_options:
        raise UsageError(f"{section}.options is set, but {its_name} has none")
    if settings.model and backend.model == "never":
        raise UsageError(
            f"{section}.model is set, but {its_name} takes no model: "
            f"set {section}.backend too ({', '.join(SECTIONS[section].backends)})"
        )
    if settings.model or backend.model != "required":
        return settings
    if backend.default_model is None:
        raise UsageError(f"{its_name} needs {section}.model")
    return settings.model_copy(update={"model": backend.default_model})


def _own_adapter(settings: StageSettings) -> Revisions:
    """A user's factory may carry a `revision` attribute, changed whenever its results change."""
    return {settings.backend: str(getattr(import_factory(settings.backend), "revision", ""))}
