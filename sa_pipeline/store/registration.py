"""What the home knows of one recording: its files, its outputs, its options and its columns."""

import shutil
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from sa_pipeline.errors import DamageError
from sa_pipeline.schema.speech import Hints
from sa_pipeline.store.erasures import hints_left
from sa_pipeline.store.home import Home
from sa_pipeline.store.spares import read_mended, spare_of, write_twice


class Statement(BaseModel, frozen=True):
    """A manifest's row for one file."""

    manifest: str
    cell: str
    """How the row names the file."""
    columns: dict[str, str] | None = None
    """None if the manifest gives options alone."""
    options: dict[str, str] = {}
    """The hints that it gives, as text, by which a changed or cleared cell is noticed."""


class Registration(BaseModel, frozen=True):
    recording_id: str
    sha256: str
    outputs: dict[str, str]
    """Where the final JSON goes, by the path of each file that has these bytes."""
    also_current: dict[str, str] = {}
    """Earlier outputs that are kept current for as long as they exist, each with its file."""
    hints: Hints = Hints()
    timeline_state: tuple[int, int] | None = None
    """The size and time of the timeline's file when it was read; None if it is not followed."""
    statements: dict[str, Statement] = {}
    """By file."""
    columns: dict[str, str] = {}
    """What the statements agree on."""
    replaces: dict[str, tuple[str, ...]] = {}
    """By file, the recordings that it held before. They stay until this one is annotated."""
    superseded_by: str | None = None
    """Set once every one of its files holds another, annotated recording."""

    @property
    def path(self) -> str:
        return next(iter(self.outputs))

    @property
    def all_outputs(self) -> list[str]:
        return list(dict.fromkeys([*self.outputs.values(), *self.also_current]))

    @property
    def disputed_columns(self) -> list[str]:
        return [name for name, values in _values(self.statements).items() if len(values) > 1]

    def outputs_of(self, source: str) -> list[str]:
        earlier = [output for output, file in self.also_current.items() if file == source]
        return [self.outputs[source], *earlier] if source in self.outputs else earlier

    def stating(self, statements: Mapping[str, Statement]) -> "Registration":
        agreed = {name: min(vs) for name, vs in _values(statements).items() if len(vs) == 1}
        return self.model_copy(update={"statements": dict(statements), "columns": agreed})

    def restated(self, source: str, statement: Statement) -> "Registration":
        """A file's latest row is the whole truth: what its cells no longer say is dropped."""
        former = self.statements.get(source)
        is_edit = former is not None and former.manifest == statement.manifest
        withdrawn = {
            name: None
            for name, value in (former.options if former and is_edit else {}).items()
            if name not in statement.options and str(getattr(self.hints, name)) == value
        }
        if "timeline_path" in withdrawn:
            withdrawn["timeline"] = None
        return self.stating(self.statements | {source: statement}).hinting(withdrawn)

    def hinting(self, changes: Mapping[str, Any]) -> "Registration":
        update: dict[str, object] = {"hints": replace(self.hints, **changes)}
        if "timeline_path" in changes:
            path = changes["timeline_path"]
            update["timeline_state"] = size_and_time(Path(path)) if path else None
        return self.model_copy(update=update)


def size_and_time(path: Path) -> tuple[int, int] | None:
    try:
        stat = path.stat()
    except OSError:
        return None
    return stat.st_size, stat.st_mtime_ns


def _values(statements: Mapping[str, Statement]) -> dict[str, set[str]]:
    values = defaultdict(set)
    for statement in statements.values():
        for name, value in (statement.columns or {}).items():
            values[name].add(value)
    return values


def registration_path(home: Home, recording_id: str) -> Path:
    return home.recording_dir(recording_id) / "recording.json"


def is_registered(home: Home, recording_id: str) -> bool:
    path = registration_path(home, recording_id)
    return path.exists() or (path.parent.is_dir() and spare_of(home.root, path).exists())


def read_registration(home: Home, recording_id: str) -> Registration | None:
    if not is_registered(home, recording_id):
        return None
    remedy = f"add its file again, with its options and manifest, or `remove {recording_id}`"
    path = registration_path(home, recording_id)
    return read_mended(home.root, path, Registration.model_validate_json, remedy)


def sound_registration(home: Home, recording_id: str | None) -> Registration | None:
    try:
        return read_registration(home, recording_id) if recording_id else None
    except DamageError:
        return None


def write_registration(home: Home, registration: Registration) -> None:
    path = registration_path(home, registration.recording_id)
    hints = hints_left(home, registration.recording_id, registration.hints)
    write_twice(home.root, path, registration.model_copy(update={"hints": hints}).model_dump_json())


def delete_recording_dir(home: Home, recording_id: str) -> None:
    folder = home.recording_dir(recording_id)
    shutil.rmtree(spare_of(home.root, folder), ignore_errors=True)
    shutil.rmtree(folder)


def folder_names(home: Home) -> list[str]:
    folder = home.recordings_dir
    return sorted(path.name for path in folder.iterdir()) if folder.is_dir() else []
