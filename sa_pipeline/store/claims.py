"""Which recording each output file belongs to, so that two never write to one path."""

import hashlib
from pathlib import Path

from pydantic import BaseModel

from sa_pipeline.files import write_text
from sa_pipeline.store.home import Home
from sa_pipeline.store.spares import read_disposable


class Claim(BaseModel, frozen=True):
    recording_id: str
    written_sha256: str | None = None
    """Of the file as last written, by which a user's edit is noticed."""
    written_from: str | None = None
    """The content hash of the annotations in it."""


def _path(home: Home, output: str) -> Path:
    name = hashlib.sha256(output.encode(errors="surrogateescape")).hexdigest()
    return home.root / "claims" / f"{name}.json"


def read_claim(home: Home, output: str) -> Claim | None:
    return read_disposable(_path(home, output), Claim.model_validate_json)


def write_claim(home: Home, output: str, claim: Claim) -> None:
    if claim != read_claim(home, output):
        write_text(_path(home, output), claim.model_dump_json())


def take_claim(home: Home, output: str, recording_id: str) -> None:
    earlier = read_claim(home, output)
    if earlier is None or earlier.recording_id != recording_id:
        written = earlier.written_sha256 if earlier else None
        write_claim(home, output, Claim(recording_id=recording_id, written_sha256=written))


def drop_claim(home: Home, output: str) -> None:
    _path(home, output).unlink(missing_ok=True)
