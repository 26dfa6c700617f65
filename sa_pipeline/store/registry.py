"""Which recordings the home knows, where they came from, and what was said about them."""

import dataclasses
import hashlib
import os
from collections.abc import Collection, Mapping
from pathlib import Path

from pydantic import BaseModel

from sa_pipeline.errors import RecordingError
from sa_pipeline.files import file_sha256, write_text
from sa_pipeline.schema.ids import HASH_DIGITS, recording_id_for
from sa_pipeline.schema.speech import Hints
from sa_pipeline.store.claims import take_claim
from sa_pipeline.store.home import Home
from sa_pipeline.store.pointer import Pointer, publish, read_pointer
from sa_pipeline.store.unfinished import mark_finished

FileState = tuple[int, int, int]


class Registration(BaseModel, frozen=True):
    recording_id: str
    sha256: str
    outputs: dict[str, str]
    """Where the final JSON goes, by the path of each file that has these bytes."""
    hints: Hints = Hints()
    columns: dict[str, str] = {}
    superseded_by: str | None = None
    """Set once every one of its files has been edited into another recording."""

    @property
    def path(self) -> str:
        return next(iter(self.outputs))


class Sighting(BaseModel, frozen=True):
    """What a path held when last seen, so that an unchanged file is not hashed again."""

    recording_id: str
    sha256: str
    state: FileState


def check_name(*paths: Path | str | None) -> None:
    """Paths are stored as text, which the bytes of another encoding cannot be."""
    try:
        "".join(map(str, paths)).encode()
    except UnicodeEncodeError:
        raise RecordingError("its path is not UTF-8 (from a GBK archive?): rename it") from None


def file_state(path: Path) -> FileState:
    stat = path.stat()
    return stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns


class Registry:
    def __init__(self, home: Home) -> None:
        self.home = home
        self._ids_by_hash: dict[str, str] = {}
        self._listed_at: int | None = None

    def get(self, recording_id: str) -> Registration:
        path = self._registration_path(recording_id)
        if not path.exists():
            raise RecordingError(f"{self.home.root} has no recording {recording_id!r}")
        return Registration.model_validate_json(path.read_bytes())

    def has(self, recording_id: str) -> bool:
        return self._registration_path(recording_id).exists()

    def all(self, with_superseded: bool = False) -> list[Registration]:
        found = (self.get(name) for name in self._folder_names() if self.has(name))
        return [each for each in found if with_superseded or each.superseded_by is None]

    def with_hash(self, digits: str) -> Registration | None:
        """The recording whose id ends in these digits of its hash."""
        recording_id = self._id_of(digits)
        return self.get(recording_id) if recording_id and self.has(recording_id) else None

    def has_seen(self, source: Path, state: FileState) -> bool:
        """True even after its recording was removed, so that an inbox does not bring it back."""
        sighting = self._sighting(source)
        return sighting is not None and sighting.state == state

    def register(
        self,
        source: Path,
        output: Path,
        hints: Hints,
        columns: Mapping[str, str] | None = None,
        cleared: Collection[str] = (),
    ) -> Registration:
        """Add a file, or add to what is known of it. Hints stay unless given again or cleared."""
        check_name(source, output, hints.timeline_path)
        seen = self._sighting(source)
        try:
            state = file_state(source)
            sha256 = seen.sha256 if seen and seen.state == state else file_sha256(source)
        except OSError as error:
            raise RecordingError(f"cannot be read: {error.strerror}") from error

        with self.home.lock("registry"):
            recording_id = self._id_of(sha256) or recording_id_for(source.stem, sha256)
            earlier = seen.recording_id if seen and self.has(seen.recording_id) else None
            known = self.get(recording_id) if self.has(recording_id) else None
            base = known or self._inherited(recording_id, sha256, earlier)
            outputs = {} if base.superseded_by else base.outputs
            if str(source) not in outputs:  # it may be one of those files, renamed or moved
                outputs = {path: to for path, to in outputs.items() if Path(path).exists()}
            said = {
                field.name: value
                for field in dataclasses.fields(hints)
                if (value := getattr(hints, field.name)) is not None or field.name in cleared
            }
            registration = Registration(
                recording_id=recording_id,
                sha256=sha256,
                outputs={**outputs, str(source): self.home.portable(output)},
                hints=dataclasses.replace(base.hints, **said),
                columns={**base.columns, **(columns or {})},
            )
            if registration != known:
                self._save(registration)
            take_claim(self.home, self.home.portable(output), recording_id)
            if earlier and earlier != recording_id:
                self._release(self.get(earlier), source, successor=recording_id)
            sighting = Sighting(recording_id=recording_id, sha256=sha256, state=state)
            if sighting != seen:
                write_text(self._sighting_path(source), sighting.model_dump_json())
        return registration

    def _inherited(self, recording_id: str, sha256: str, earlier: str | None) -> Registration:
        """An edited file keeps its manifest columns. Its times and voices may have changed."""
        columns = self.get(earlier).columns if earlier else {}
        return Registration(recording_id=recording_id, sha256=sha256, outputs={}, columns=columns)

    def _release(self, old: Registration, source: Path, successor: str) -> None:
        if str(source) not in old.outputs:  # it was renamed, and the old name is now another's
            return
        others = {path: output for path, output in old.outputs.items() if path != str(source)}
        if others:
            self._save(old.model_copy(update={"outputs": others}))
            return
        self._save(old.model_copy(update={"superseded_by": successor}))
        # Its results stay on disk, and return to the views if the edit is undone.
        if read_pointer(self.home, old.recording_id).results:
            publish(self.home, Pointer(recording_id=old.recording_id))
        mark_finished(self.home, old.recording_id)

    def _id_of(self, sha256: str) -> str | None:
        changed_at = self.home.recordings_dir.stat().st_mtime_ns
        if changed_at != self._listed_at:
            self._ids_by_hash = {name[-HASH_DIGITS:]: name for name in self._folder_names()}
            self._listed_at = changed_at
        return self._ids_by_hash.get(sha256[:HASH_DIGITS])

    def _save(self, registration: Registration) -> None:
        recording_id = registration.recording_id
        write_text(self._registration_path(recording_id), registration.model_dump_json())
        if self._listed_at is not None:
            # Our own new folder must not make the next file list all the others again.
            self._ids_by_hash[recording_id[-HASH_DIGITS:]] = recording_id
            self._listed_at = self.home.recordings_dir.stat().st_mtime_ns

    def _folder_names(self) -> list[str]:
        folder = self.home.recordings_dir
        return sorted(path.name for path in folder.iterdir()) if folder.is_dir() else []

    def _registration_path(self, recording_id: str) -> Path:
        return self.home.recording_dir(recording_id) / "recording.json"

    def _sighting_path(self, source: Path) -> Path:
        return (
            self.home.root / "sources" / f"{hashlib.sha256(os.fsencode(source)).hexdigest()}.json"
        )

    def _sighting(self, source: Path) -> Sighting | None:
        path = self._sighting_path(source)
        return Sighting.model_validate_json(path.read_bytes()) if path.exists() else None
