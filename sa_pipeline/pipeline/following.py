"""Manifests are read again when they change, so that what they say is current everywhere."""

import logging
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import cache
from pathlib import Path

from filelock import Timeout

from sa_pipeline.errors import UsageError
from sa_pipeline.inputs.manifest import ManifestRow, file_finder, read_manifest
from sa_pipeline.inputs.rttm import Rttm, read_rttm
from sa_pipeline.inputs.text import located
from sa_pipeline.inputs.timelines import read_timeline
from sa_pipeline.pipeline.description import is_described, republish
from sa_pipeline.store.home import Home
from sa_pipeline.store.manifests import followed_manifests, note_manifest
from sa_pipeline.store.pointer import read_pointer
from sa_pipeline.store.registration import Registration, sound_registration, write_registration
from sa_pipeline.store.registry import Registry
from sa_pipeline.store.sightings import file_state, holds_other_audio

logger = logging.getLogger(__name__)

BUSY_SECONDS = 1


def follow_manifests(home: Home) -> dict[str, str]:
    """Return the recordings that may show what a manifest no longer says, each with the cause."""
    if not home.exists:
        return {}
    registry, unsettled = Registry(home), dict[str, str]()
    known = cache(registry.all)
    for manifest, last_state in followed_manifests(registry).items():
        try:
            state = file_state(Path(manifest))
        except FileNotFoundError:  # what it said still holds
            continue
        if state == last_state:
            continue
        listed = [each for each in known() if _rows_in(each, manifest)]
        try:
            _follow(home, Path(manifest), listed)
            behind = [each.recording_id for each in listed if not show(home, each.recording_id)]
            cause = f"a run is busy with it, so it does not show what {manifest} says yet"
        except (UsageError, OSError) as error:
            behind = [each.recording_id for each in listed]
            cause = f"its manifest has changed, and cannot be read: {error}"
        if behind:
            logger.warning("%d recordings, such as %s: %s", len(behind), behind[0], cause)
            unsettled |= dict.fromkeys(behind, cause)
        else:
            note_manifest(registry, manifest, state)
    return unsettled


def show(home: Home, recording_id: str) -> bool:
    """Put a recording's path and columns into the views, unless a run is busy with it."""
    known = sound_registration(home, recording_id)
    if not known or is_described(read_pointer(home, recording_id), known):
        return True
    try:
        with home.lock(recording_id).acquire(timeout=BUSY_SECONDS):
            if known := sound_registration(home, recording_id):
                republish(home, known)
    except Timeout:
        return False
    return True


def warn_of_lost_columns(
    before: Mapping[str, Collection[str]], after: Iterable[Registration]
) -> None:
    """`before` has the names of the columns that each recording had."""
    dropped: Counter[str] = Counter()
    for each in after:
        disputed = each.disputed_columns
        if disputed:
            logger.warning(
                "%s hold the same audio, and their rows disagree, so its %s is unknown",
                *(" and ".join(each.statements), ", ".join(disputed)),
            )
        dropped.update({*before.get(each.recording_id, ())} - {*each.columns, *disputed})
    for name, count in sorted(dropped.items()):
        logger.warning("%d recordings no longer have a value for %s", count, name)


def _rows_in(known: Registration, manifest: str) -> list[str]:
    return [file for file, said in known.statements.items() if said.manifest == manifest]


def _follow(home: Home, manifest: Path, listed: Sequence[Registration]) -> None:
    if not listed:
        return
    files = [Path(file) for each in listed for file in _rows_in(each, str(manifest))]
    find = file_finder(manifest.parent, list(dict.fromkeys(files)), home.root, lambda: files)
    _, rows = read_manifest(manifest, find, skips_unknown=True)
    rttm, changed = cache(read_rttm), []
    for each in listed:
        if _restated(home, each, manifest, rows, rttm) == each:
            continue
        with home.lock("registry"):
            if latest := sound_registration(home, each.recording_id):
                changed.append(_restated(home, latest, manifest, rows, rttm))
                write_registration(home, changed[-1])
    if changed:
        logger.info("%s has changed, and %d recordings follow it", manifest, len(changed))
        warn_of_lost_columns({each.recording_id: each.columns for each in listed}, changed)


def _restated(
    home: Home,
    known: Registration,
    manifest: Path,
    rows: Mapping[Path, ManifestRow],
    rttm: Callable[[Path], Rttm],
) -> Registration:
    for file in _rows_in(known, str(manifest)):
        row, former = rows.get(Path(file)), known.statements[file]
        if row is None or (said := row.statement(manifest)) == former:
            continue
        if holds_other_audio(home, Path(file), known.sha256):
            # The row may be about either recording, so this one keeps only what both times said.
            same = dict(former.columns.items() & said.columns.items())
            kept = former.model_copy(update={"columns": same})
            known = known.stating(known.statements | {file: kept})
            continue
        # A cell that is as it was does not undo what a later command gave.
        edited = {name for name, _ in said.options.items() - former.options.items()}
        known = known.restated(file, said)
        known = known.hinting({name: row.options[name] for name in edited & row.options.keys()})
        if row.timeline and "timeline_path" in edited:
            with located(row.place):
                turns = read_timeline(row.timeline, Path(file), rttm, known.hints.language)
            known = known.hinting({"timeline": turns, "timeline_path": str(row.timeline)})
    return known
