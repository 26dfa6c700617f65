"""The stages in order, and the fingerprint that says whether a result can be kept."""

import dataclasses
import hashlib
import importlib.metadata
import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any

from sa_pipeline.config.files import read_config
from sa_pipeline.config.inference_wording import INFERENCE_FILES, NOUNS_FILE
from sa_pipeline.config.policy import PLANNING_FILE, REVIEW_FILE
from sa_pipeline.config.profile import Profile
from sa_pipeline.engine.adapters import Adapters
from sa_pipeline.engine.backends import WORDING_FILES, may_sample
from sa_pipeline.schema import tables
from sa_pipeline.schema.tables import Table
from sa_pipeline.store.corrections import log_digest
from sa_pipeline.store.home import Home
from sa_pipeline.store.pointer import ResultInfo
from sa_pipeline.store.registration import Registration


def digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:24]


def _nothing(profile: Profile, registration: Registration) -> dict[str, Any]:
    return {}


def _source(profile: Profile, registration: Registration) -> dict[str, Any]:
    return source_settings(registration)


def source_settings(registration: Registration) -> dict[str, Any]:
    return registration.model_dump(include={"sha256", "columns"}) | {"path": registration.path}


def timeline_hints(registration: Registration) -> dict[str, Any]:
    hints = registration.hints
    given = hints.timeline
    return {
        "speaker_per_channel": hints.speaker_per_channel or None,
        "language": hints.language,
        "speakers": hints.speakers,
        "vocabulary": _terms(registration),
        "given": None if given is None else digest([dataclasses.asdict(turn) for turn in given]),
    }


def _terms(registration: Registration) -> list[str] | None:
    return list(registration.hints.vocabulary or ()) or None


def _channels(profile: Profile, registration: Registration) -> dict[str, Any]:
    return {"speaker_per_channel": registration.hints.speaker_per_channel or None}


def _vocabulary(profile: Profile, registration: Registration) -> dict[str, Any]:
    return {"vocabulary": _terms(registration)}


def _timeline(profile: Profile, registration: Registration) -> dict[str, Any]:
    return timeline_hints(registration)


def _planning(profile: Profile, registration: Registration) -> dict[str, Any]:
    return profile.planning.model_dump() | described_source(registration)


def _label_language(profile: Profile, registration: Registration) -> dict[str, Any]:
    return {"label_language": registration.hints.label_language}


def described_source(registration: Registration) -> dict[str, str | None]:
    """The manifest columns that enter the recording's summary."""
    columns = registration.columns
    kind = next(filter(None, map(columns.get, ("source_kind", "kind_of_source", "genre"))), None)
    return {"source_kind": kind, "topic": columns.get("topic") or None}


@dataclass(frozen=True)
class Stage:
    table: Table[Any]
    version: int
    """Raise it with any change of code that changes the stage's results."""
    inputs: tuple[str, ...] = ()
    sections: tuple[str, ...] = ()
    """The sections of the profile whose backends it runs."""
    said: Callable[[Profile, Registration], dict[str, Any]] = _nothing
    config_files: tuple[str, ...] = ()
    packaged_models: tuple[str, ...] = ()

    @property
    def name(self) -> str:
        return self.table.name


_STATE = ("timelines", "transcripts", "priors")

SAME_DECODING = (1, 2)
"""The versions of `recordings` whose stored audio can be kept, so that no source is needed."""

STAGES = (
    Stage(tables.RECORDINGS, 2, said=_source),
    Stage(tables.ENHANCED_AUDIO, 1, ("recordings",), ("enhancement",), _channels),
    Stage(
        tables.TIMELINES,
        2,
        ("recordings", "enhanced_audio"),
        ("timeline", "segmentation", "embedding", "alignment"),
        _timeline,
    ),
    Stage(tables.SEGMENT_CLIPS, 1, ("recordings", "enhanced_audio", "timelines")),
    Stage(tables.TRANSCRIPTS, 2, ("timelines", "segment_clips"), ("transcript",), _vocabulary),
    Stage(
        tables.PRIORS,
        3,
        ("timelines", "segment_clips", "transcripts"),
        ("emotion", "events"),
        packaged_models=("swift-f0", "silero-vad", "speechmos"),
    ),
    Stage(tables.CONTRACTS, 2, _STATE, said=_planning, config_files=(PLANNING_FILE, NOUNS_FILE)),
    Stage(tables.PREDICTIONS, 2, (*_STATE, "contracts"), ("labeling",), _label_language),
    Stage(
        tables.REVIEWS,
        2,
        (*_STATE, "contracts", "predictions"),
        ("labeling", "review"),
        _label_language,
        (REVIEW_FILE, *WORDING_FILES),
    ),
    Stage(tables.CORRECTIONS, 2, ("timelines",)),
    Stage(
        tables.ANNOTATIONS,
        3,
        (*_STATE, "contracts", "reviews", "corrections"),
        said=_label_language,
        config_files=(*WORDING_FILES, *INFERENCE_FILES),
    ),
)


@dataclass(frozen=True)
class Recipe:
    """All that decides a result. Addresses, threads and time-outs are not in it."""

    version: int
    settings: dict[str, Any]
    models: dict[str, str]
    inputs: dict[str, str]

    @property
    def fingerprint(self) -> str:
        # A model is known by its revision, so that moving its folder changes nothing.
        return digest([self.version, self.settings, list(self.models.values()), self.inputs])


def recipe_for(
    stage: Stage,
    profile: Profile,
    adapters: Adapters,
    registration: Registration,
    upstream: Mapping[str, ResultInfo] | None,
    home: Home,
) -> Recipe:
    # What is unset is left out, so that a release with a new option makes nothing stale.
    said = stage.said(profile, registration)
    if stage.table is tables.CORRECTIONS:
        said["log"] = log_digest(home, registration.recording_id)
    settings = {key: value for key, value in said.items() if value is not None}
    models = {package: _package_version(package) for package in stage.packaged_models}
    files = list(stage.config_files)
    for section in stage.sections:
        revisions = adapters.revisions(section)
        settings[section] = adapters.settings[section].result_settings()
        if adapters.settings[section].model in revisions:
            del settings[section]["model"]
        models |= revisions
        files += adapters.backends[section].config_files
    if files:
        settings["files"] = {name: _file_digest(name) for name in files}
    if profile.seed and any(may_sample(adapters.settings[name]) for name in stage.sections):
        settings["seed"] = profile.seed
    inputs = {name: upstream[name].content_hash for name in stage.inputs} if upstream else {}
    return Recipe(stage.version, settings, models, inputs)


@cache
def _file_digest(name: str) -> str:
    return digest(read_config(name))


@cache
def _package_version(package: str) -> str:
    return importlib.metadata.version(package)
