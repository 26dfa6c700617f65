"""The record of what was erased. It is kept by the audio's hash, twice, and outlives `remove`."""

import logging
from contextlib import suppress
from pathlib import Path

from pydantic import TypeAdapter

from sa_pipeline.errors import DamageError, RecordingError
from sa_pipeline.files import write_bytes
from sa_pipeline.schema.erasure import Erasure
from sa_pipeline.schema.ids import HASH_DIGITS
from sa_pipeline.schema.speech import Hints
from sa_pipeline.schema.tables import RECORDINGS
from sa_pipeline.store.home import Home
from sa_pipeline.store.pointer import Pointer
from sa_pipeline.store.spares import read_disposable, spare_of, stems_in_either, write_spare_first

logger = logging.getLogger(__name__)

APPLIED = "erasures"
"""Among the counts of the result `recordings`: how many erasures its audio has been through."""

_ERASURE = TypeAdapter(Erasure)


def erasure_path(home: Home, recording_id: str) -> Path:
    return home.root / "erasures" / f"{recording_id[-HASH_DIGITS:]}.json"


def erased_keys(home: Home) -> list[str]:
    """The hashes' first digits, as the recordings' ids end in them."""
    return stems_in_either(home.root, "erasures", "[0-9a-f]*.json")


def read_erasure(home: Home, recording_id: str) -> Erasure | None:
    """The later of its two copies, since either may have been put back from a backup."""
    path = erasure_path(home, recording_id)
    paths = (spare_of(home.root, path), path)  # in the order in which they are written
    if not any(map(Path.exists, paths)):
        return None
    copies = {each: read_disposable(each, _ERASURE.validate_json) for each in paths}
    if not (sound := list(filter(None, copies.values()))):
        raise DamageError(_lost(path, "damaged"))
    latest = max(sound, key=lambda each: (each.count, each.is_finished))
    for copy, found in copies.items():
        if found != latest:
            logger.warning("%s was damaged, missing or older, and is restored from its twin", copy)
            with suppress(OSError):  # a home that is read-only can still be read
                write_bytes(copy, _ERASURE.dump_json(latest))
    return latest


def sound_erasure(home: Home, recording_id: str) -> Erasure | None:
    """For a reader that must not fail. `check_erasure` holds the recording back meanwhile."""
    try:
        return read_erasure(home, recording_id)
    except DamageError:
        return None


def hints_left(home: Home, recording_id: str, hints: Hints) -> Hints:
    """A given timeline less the erased turns, which its file still holds."""
    erasure = sound_erasure(home, recording_id) if hints.timeline else None
    return erasure.applied_to_hints(hints) if erasure else hints


def write_erasure(home: Home, recording_id: str, erasure: Erasure) -> None:
    write_spare_first(home.root, erasure_path(home, recording_id), _ERASURE.dump_json(erasure))


def checked_erasure(home: Home, pointer: Pointer) -> Erasure | None:
    """Raises if the results have been through an erasure that is no longer on record."""
    erasure = read_erasure(home, pointer.recording_id)
    made = pointer.results.get(RECORDINGS.name)
    if made and made.counts.get(APPLIED, 0) > (erasure.count if erasure else 0):
        path = erasure_path(home, pointer.recording_id)
        raise DamageError(_lost(path, "out of date" if erasure else "missing"))
    return erasure


def is_due(erasure: Erasure, pointer: Pointer) -> bool:
    """It was interrupted, or the recording's folder was put back from a backup."""
    made = pointer.results.get(RECORDINGS.name)
    return not erasure.is_finished or bool(made and made.counts.get(APPLIED, 0) < erasure.count)


def check_erasure(home: Home, pointer: Pointer) -> None:
    """Raise unless all that was erased is gone from these results, and will stay gone."""
    if (erasure := checked_erasure(home, pointer)) and is_due(erasure, pointer):
        raise RecordingError(
            f"the erasure in {erasure_path(home, pointer.recording_id)} is not finished: "
            "run `sa-pipeline erase --yes`"
        )


def _lost(path: Path, fault: str) -> str:
    return (
        f"{path} is {fault}, and so is its spare, so an erased person could come back: "
        "restore it from a backup, or `remove` the recording for good"
    )
