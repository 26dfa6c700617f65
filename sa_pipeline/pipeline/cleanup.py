"""Freeing the space of old versions, and deleting recordings."""

import logging
import shutil
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from sa_pipeline.config.loading import suggestion
from sa_pipeline.errors import UsageError
from sa_pipeline.files import PARTIAL_SUFFIX, file_sha256
from sa_pipeline.schema.tables import ENHANCED_AUDIO, RECORDINGS
from sa_pipeline.store.changes import all_changes
from sa_pipeline.store.claims import drop_claim, read_claim
from sa_pipeline.store.home import Home
from sa_pipeline.store.pointer import Pointer, publish, read_pointer, result_path
from sa_pipeline.store.registry import Registration, Registry
from sa_pipeline.store.results import read_frame
from sa_pipeline.store.unfinished import mark_finished

logger = logging.getLogger(__name__)

ABANDONED_SECONDS = 3600
"""A scratch file outside any lock belongs to no running command once it is this old."""


def prune(home: Home) -> int:
    """Delete all that no current result needs, and return the bytes freed."""
    freed, registry = 0, Registry(home)
    for registration in registry.all(with_superseded=True):
        recording_id = registration.recording_id
        with home.lock(recording_id):
            for change in all_changes(home):
                change.forget(recording_id)
            if _is_replaced(registry, recording_id):
                _withdraw(home, recording_id)
            freed += _deleted(_unneeded(home, read_pointer(home, recording_id)))
    long_ago = time.time() - ABANDONED_SECONDS
    for path in home.root.rglob(f".*{PARTIAL_SUFFIX}"):
        with suppress(FileNotFoundError):  # a running command has just renamed it
            if path.stat().st_ctime < long_ago:
                freed += _deleted([path])
    return freed


def _is_replaced(registry: Registry, recording_id: str) -> bool:
    """A file that was damaged supersedes its recording too, whose copy may then be the last."""
    newest = recording_id
    while registry.has(newest) and (successor := registry.get(newest).superseded_by):
        newest = successor
    return newest != recording_id and "annotations" in read_pointer(registry.home, newest).results


def _withdraw(home: Home, recording_id: str) -> None:
    """It writes nothing, so it works on a full disk."""
    publish(home, Pointer(recording_id=recording_id))
    (home.recording_dir(recording_id) / "current.json").unlink(missing_ok=True)
    mark_finished(home, recording_id)


def _unneeded(home: Home, pointer: Pointer) -> Iterator[Path]:
    recording_id = pointer.recording_id
    needed = {
        result_path(home, recording_id, asset, info.fingerprint)
        for asset, info in pointer.results.items()
    }
    for table in (RECORDINGS, ENHANCED_AUDIO):
        if info := pointer.results.get(table.name):
            needed.add(home.root / read_frame(home, recording_id, info)["audio_path"][0])
    folder = home.recording_dir(recording_id)
    # Results first: one that outlived its audio would be reused without it.
    for path in (*folder.glob("results/*"), *folder.glob("audio/*")):
        if path not in needed:
            yield path
    if pointer.failure is None:  # after a failure, cached answers spare the rerun its requests
        yield from (path for path in (home.answers_dir / recording_id).rglob("*") if path.is_file())


def _deleted(paths: Iterable[Path]) -> int:
    freed = 0
    for path in list(paths):
        freed += path.stat().st_size
        path.unlink()
    return freed


def to_remove(home: Home, recording_ids: Iterable[str]) -> list[Registration]:
    """The recordings named, after the earlier edits of their files. An unknown id is an error."""
    known = {each.recording_id: each for each in Registry(home).all(with_superseded=True)}
    doomed = []
    for recording_id in dict.fromkeys(recording_ids):
        if recording_id not in known:
            raise UsageError(
                f"there is no recording {recording_id!r}; `sa-pipeline status` lists them."
                + suggestion(recording_id, known)
            )
        doomed.append(known.pop(recording_id))
    for successor in doomed:  # the list grows as earlier edits are found
        earlier = [
            key for key, each in known.items() if each.superseded_by == successor.recording_id
        ]
        doomed += [known.pop(key) for key in earlier]
    return doomed[::-1]


def remove(
    home: Home, registration: Registration, forget: Callable[[str], None] = lambda _: None
) -> None:
    """Delete a recording and all that came from it, but never its source file or corrections.

    `forget` gets its id while it is still registered, so that a rerun can finish the job.
    """
    recording_id = registration.recording_id
    folder = home.recording_dir(recording_id)
    with home.lock(recording_id):
        for change in all_changes(home):
            change.forget(recording_id)
        for output in registration.outputs.values():
            _delete_output(home, output, recording_id)
        # In an order that an interrupted removal can take up again.
        _withdraw(home, recording_id)
        for part in (folder / "results", folder / "audio", home.answers_dir / recording_id):
            shutil.rmtree(part, ignore_errors=True)
        forget(recording_id)
        with home.lock("registry"):
            shutil.rmtree(folder)


def _delete_output(home: Home, output: str, recording_id: str) -> None:
    claim, path = read_claim(home, output), home.root / output
    if claim is None or claim.recording_id != recording_id:
        return
    if path.is_file() and file_sha256(path) == claim.written_sha256:
        path.unlink()
    elif path.exists():
        logger.warning("%s is not as it was written, so it is kept", path)
    drop_claim(home, output)
