"""The log of corrections: a file a recording, which only ever grows and is never pruned."""

import re
from collections.abc import Sequence
from pathlib import Path

from filelock import FileLock
from pydantic import TypeAdapter, ValidationError

from sa_pipeline.errors import PipelineError
from sa_pipeline.files import file_sha256, replacing
from sa_pipeline.schema.corrections import LogEntry
from sa_pipeline.schema.ids import HASH_DIGITS
from sa_pipeline.store.home import Home

_ENTRY = TypeAdapter(LogEntry)


def log_key(recording_id: str) -> str:
    """The hash alone: the same audio finds its corrections again under any name."""
    return recording_id[-HASH_DIGITS:]


def key_of_correction(correction_id: str) -> str | None:
    match = re.fullmatch(rf"([0-9a-f]{{{HASH_DIGITS}}})-\d+", correction_id)
    return match[1] if match else None


def logged_keys(home: Home) -> list[str]:
    return sorted(path.stem for path in (home.root / "corrections").glob("[0-9a-f]*.jsonl"))


def log_lock(home: Home, recording_id: str) -> FileLock:
    """Not the recording's own lock, which a run may hold for hours."""
    return home.lock(f"corrections-{log_key(recording_id)}")


def log_digest(home: Home, recording_id: str) -> str | None:
    path = _path(home, recording_id)
    return file_sha256(path)[:24] if path.is_file() else None


def read_log(home: Home, recording_id: str) -> list[LogEntry]:
    path = _path(home, recording_id)
    entries = []
    for number, line in enumerate(_contents(path).splitlines(), 1):
        try:
            entries += [_ENTRY.validate_json(line)] if line.strip() else []
        except ValidationError as error:
            raise PipelineError(
                f"{path}, line {number}, is damaged ({error.errors()[0]['msg']}): mend or delete it"
            ) from None
    return entries


def next_id(recording_id: str, log: Sequence[LogEntry]) -> str:
    last = max((int(entry.correction_id.rpartition("-")[2]) for entry in log), default=0)
    return f"{log_key(recording_id)}-{last + 1}"


def append(home: Home, recording_id: str, entry: LogEntry) -> None:
    """The caller holds the log's lock. The file is replaced, so that no crash tears a line."""
    path = _path(home, recording_id)
    lines = [*_contents(path).splitlines(), _ENTRY.dump_json(entry, exclude_defaults=True)]
    with replacing(path) as scratch:
        scratch.write_bytes(b"\n".join(lines) + b"\n")


def _path(home: Home, recording_id: str) -> Path:
    return home.root / "corrections" / f"{log_key(recording_id)}.jsonl"


def _contents(path: Path) -> bytes:
    return path.read_bytes() if path.exists() else b""
