"""What each source path held when last seen, so that an unchanged file is not hashed again."""

import hashlib
import os
from pathlib import Path

from pydantic import BaseModel

from sa_pipeline.files import file_sha256, write_text
from sa_pipeline.store.home import Home
from sa_pipeline.store.registration import Registration, sound_registration
from sa_pipeline.store.spares import read_disposable

FileState = tuple[int, int, int]


class Sighting(BaseModel, frozen=True):
    recording_id: str
    sha256: str
    state: FileState
    earlier_ids: tuple[str, ...] = ()
    """What it held before, until that is replaced. A failed successor may be removed first."""


def file_state(path: Path) -> FileState:
    stat = path.stat()
    return stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns


def read_sighting(home: Home, source: Path) -> Sighting | None:
    return read_disposable(_path(home, source), Sighting.model_validate_json)


def write_sighting(home: Home, source: Path, sighting: Sighting) -> None:
    if sighting != read_sighting(home, source):
        write_text(_path(home, source), sighting.model_dump_json())


def last_at(home: Home, source: Path) -> Registration | None:
    seen = read_sighting(home, source)
    return sound_registration(home, seen.recording_id if seen else None)


def look_at(home: Home, source: Path) -> tuple[str, FileState]:
    """The hash and state of what the path holds or, if the file is gone, last held."""
    seen = read_sighting(home, source)
    if seen and not source.exists():
        return seen.sha256, seen.state
    state = file_state(source)
    return seen.sha256 if seen and seen.state == state else file_sha256(source), state


def holds_other_audio(home: Home, source: Path, sha256: str) -> bool:
    try:
        return look_at(home, source)[0] != sha256
    except OSError:
        return False


def _path(home: Home, source: Path) -> Path:
    return home.root / "sources" / f"{hashlib.sha256(os.fsencode(source)).hexdigest()}.json"
