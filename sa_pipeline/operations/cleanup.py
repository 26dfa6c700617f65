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
from sa_pipeline.schema.tables import ANNOTATIONS
from sa_pipeline.store.audio import stored_originals
from sa_pipeline.store.changes import all_changes
from sa_pipeline.store.claims import drop_claim, read_claim
from sa_pipeline.store.corrections import drop_spare_log
from sa_pipeline.store.home import Home
from sa_pipeline.store.pointer import Pointer, pointer_path, publish, read_pointer, result_path
from sa_pipeline.store.registration import delete_recording_dir, folder_names, sound_registration
from sa_pipeline.store.registry import Registry
from sa_pipeline.store.results import read_frame
from sa_pipeline.store.sightings import holds_other_audio
from sa_pipeline.store.soundness import AUDIO_ASSETS, Inspection
from sa_pipeline.store.spares import delete_both
from sa_pipeline.store.unfinished import mark_finished

logger = logging.getLogger(__name__)

ABANDONED_SECONDS = 3600
"""A scratch file outside any lock belongs to no running command once it is this old."""


def prune(home: Home, is_dry_run: bool = False) -> Iterator[tuple[Path, int]]:
    """Delete all that no current result needs, and yield each file with its size."""
    for recording_id in folder_names(home):
        with home.lock(recording_id):
            pointer = read_pointer(home, recording_id)
            with Inspection(home, recording_id) as inspection:
                faults = inspection.faults(pointer)
            if faults:
                fault = next(iter(faults.values()))
                logger.warning("%s is not pruned until a backfill: %s", recording_id, fault)
            # With no sound set of results, an older one may be all that is left.
            if faults or ANNOTATIONS.name not in pointer.results:
                continue
            for change in () if is_dry_run else all_changes(home):
                change.forget(recording_id)
            yield from _deleted(_unneeded(home, pointer), is_dry_run)
    long_ago = time.time() - ABANDONED_SECONDS
    for path in home.root.rglob(f".*{PARTIAL_SUFFIX}"):
        with suppress(FileNotFoundError):  # a running command has just renamed it
            if path.is_file() and path.stat().st_ctime < long_ago:
                yield from _deleted([path], is_dry_run)


def _unneeded(home: Home, pointer: Pointer) -> Iterator[Path]:
    recording_id = pointer.recording_id
    needed = {
        result_path(home, recording_id, asset, info.fingerprint)
        for asset, info in pointer.results.items()
    }
    for asset in AUDIO_ASSETS:
        frame = read_frame(home, recording_id, pointer.results[asset])
        needed.add(home.root / frame["audio_path"][0])
    folder = home.recording_dir(recording_id)
    for path in (*folder.glob("results/*"), *folder.glob("audio/*")):
        if path not in needed:
            yield path
    if pointer.failure is None:  # after a failure, cached answers spare the rerun its requests
        yield from (path for path in (home.answers_dir / recording_id).rglob("*") if path.is_file())


def _deleted(paths: Iterable[Path], is_dry_run: bool) -> Iterator[tuple[Path, int]]:
    for path in list(paths):
        size = path.stat().st_size
        if not is_dry_run:
            path.unlink()
        yield path, size


def known_ids(home: Home, recording_ids: Iterable[str]) -> list[str]:
    """An unknown id is an error."""
    registry, named = Registry(home), list(dict.fromkeys(recording_ids))
    known = [name for name in folder_names(home) if registry.has(name) or name in named]
    for recording_id in named:
        if recording_id not in known:
            raise UsageError(
                f"there is no recording {recording_id!r}; `sa-pipeline status` lists them."
                + suggestion(recording_id, known)
            )
    return named


def is_last_copy(home: Home, recording_id: str) -> bool:
    """Whether the home has its audio, and no source file still does."""
    known = sound_registration(home, recording_id)
    has_source = known and any(
        path.is_file() and not holds_other_audio(home, path, known.sha256)
        for path in map(Path, known.outputs)
    )
    return not has_source and bool(stored_originals(home, recording_id))


def own_outputs(home: Home, recording_id: str) -> dict[str, bool]:
    """Its JSON files, each with whether it is still as it was written."""
    known, found = sound_registration(home, recording_id), {}
    for output in known.all_outputs if known else ():
        claim, path = read_claim(home, output), home.root / output
        if claim and claim.recording_id == recording_id:
            found[output] = path.is_file() and file_sha256(path) == claim.written_sha256
    return found


def remove(home: Home, recording_id: str, forget: Callable[[str], None] = lambda _: None) -> None:
    """Delete a recording and all that came from it, but never its source file or corrections.

    `forget` gets its id while it is still registered, so that a rerun can finish the job.
    """
    folder = home.recording_dir(recording_id)
    with home.lock(recording_id):
        for change in all_changes(home):
            change.forget(recording_id)
        for output, is_as_written in own_outputs(home, recording_id).items():
            if is_as_written:
                (home.root / output).unlink()
            elif (home.root / output).exists():
                logger.warning("%s is not as it was written, so it is kept", home.root / output)
            drop_claim(home, output)
        # In an order that an interrupted removal can take up again, and a full disk allows.
        publish(home, Pointer(recording_id=recording_id))
        delete_both(home.root, pointer_path(home, recording_id))
        mark_finished(home, recording_id)
        for part in (folder / "results", folder / "audio", home.answers_dir / recording_id):
            shutil.rmtree(part, ignore_errors=True)
        drop_spare_log(home, recording_id)
        forget(recording_id)
        with home.lock("registry"):
            delete_recording_dir(home, recording_id)
