"""A recording's stored audio files, each named for its role and the start of its hash."""

from pathlib import Path

from sa_pipeline.files import file_sha256
from sa_pipeline.store.home import Home


def name_for_contents(scratch: Path, role: str, suffix: str) -> tuple[Path, str]:
    """Its new path and its hash. Equal audio gets one name, and so stops the cascade."""
    sha256 = file_sha256(scratch)
    return scratch.replace(scratch.with_name(f"{role}-{sha256[:16]}{suffix}")), sha256


def stored_originals(home: Home, recording_id: str) -> list[Path]:
    return list(home.recording_dir(recording_id).glob("audio/original-*"))
