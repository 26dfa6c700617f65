"""Each recording's pointer, which names its current results, and the files that the views read."""

import os
import shutil
from datetime import datetime
from pathlib import Path
from typing import Any

from pydantic import AliasChoices, BaseModel, Field

from sa_pipeline.config.loading import Choice
from sa_pipeline.errors import DamageError
from sa_pipeline.files import replacing
from sa_pipeline.schema.fields import LabelLanguage
from sa_pipeline.schema.tables import RECORDINGS, TABLES
from sa_pipeline.store.home import Home
from sa_pipeline.store.spares import read_mended, write_twice


class ResultInfo(BaseModel, frozen=True):
    """How one result was made. It is kept inside the result's file and in the pointer."""

    recording_id: str
    asset: str
    fingerprint: str
    content_hash: str
    version: int
    settings: dict[str, Any]
    models: dict[str, str]
    """Revision by model name."""
    inputs: dict[str, str]
    """Content hash by upstream asset."""
    rows: int
    run_id: str | None
    created_at: datetime
    seconds: float
    counts: dict[str, float] = {}
    warnings: tuple[str, ...] = ()
    languages: tuple[LabelLanguage, ...] = ()
    """Of a timeline: the label languages that suit its speech, first the one that suits most."""


class Failure(BaseModel, frozen=True):
    asset: str
    reason: str
    run_id: str | None
    permanent_for: str | None = Field(
        default=None, validation_alias=AliasChoices("permanent_for", "hopeless_fingerprint")
    )
    """The fingerprint of the attempt, if the recording is at fault and it would fail again."""


class Pointer(BaseModel, frozen=True):
    recording_id: str
    results: dict[str, ResultInfo] = {}
    failure: Failure | None = None
    """Why the last run stopped, if it did."""
    run_id: str | None = None
    choice: Choice | None = None
    """The settings that made the annotations, to which a rollback returns."""
    setup: str | None = None
    """The name of those models and settings, which an evaluation calls its model version."""

    @property
    def outdated(self) -> list[str]:
        """The results that were made from inputs that are no longer the current ones."""
        return [
            asset
            for asset, info in self.results.items()
            if any(self.results[name].content_hash != made for name, made in info.inputs.items())
        ]

    @property
    def is_mixed(self) -> bool:
        return bool(self.outdated)


def result_path(home: Home, recording_id: str, asset: str, fingerprint: str) -> Path:
    return home.recording_dir(recording_id) / "results" / f"{asset}-{fingerprint}.parquet"


def pointer_path(home: Home, recording_id: str) -> Path:
    return home.recording_dir(recording_id) / "current.json"


def read_pointer(home: Home, recording_id: str) -> Pointer:
    """One that is past mending names no results. A run finds them again by their fingerprints."""
    path, pointer = pointer_path(home, recording_id), None
    try:
        if path.parent.is_dir():
            pointer = read_mended(home.root, path, Pointer.model_validate_json, "run a backfill")
    except DamageError as error:
        failure = Failure(asset=RECORDINGS.name, reason=str(error), run_id=None)
        return Pointer(recording_id=recording_id, failure=failure)
    return pointer or Pointer(recording_id=recording_id)


def move_pointer(home: Home, pointer: Pointer) -> None:
    """Make these results the current ones. The caller holds the recording's lock."""
    write_twice(home.root, pointer_path(home, pointer.recording_id), pointer.model_dump_json())
    publish(home, pointer)


def publish(home: Home, pointer: Pointer) -> None:
    """Bring `tables/` in line with the pointer. Repeating it repairs an interrupted one."""
    for asset in TABLES:
        visible = _visible_path(home, pointer.recording_id, asset)
        if asset not in pointer.results or not _current_path(home, pointer, asset).exists():
            visible.unlink(missing_ok=True)
        elif not _is_visible(home, pointer, asset):
            result = _current_path(home, pointer, asset)
            with replacing(visible) as scratch:
                try:
                    os.link(result, scratch)
                except OSError:  # exFAT and many network drives have no hard links
                    shutil.copyfile(result, scratch)


def is_published(home: Home, pointer: Pointer) -> bool:
    return all(_is_visible(home, pointer, asset) for asset in pointer.results)


def _visible_path(home: Home, recording_id: str, asset: str) -> Path:
    return home.table_dir(asset) / f"{recording_id}.parquet"


def _current_path(home: Home, pointer: Pointer, asset: str) -> Path:
    return result_path(home, pointer.recording_id, asset, pointer.results[asset].fingerprint)


def _is_visible(home: Home, pointer: Pointer, asset: str) -> bool:
    visible = _visible_path(home, pointer.recording_id, asset)
    result = _current_path(home, pointer, asset)
    if not (visible.exists() and result.exists()):
        return False
    return visible.samefile(result) or visible.read_bytes() == result.read_bytes()
