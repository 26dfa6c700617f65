"""Keeps `tables/` whole: a lost link is made again, and a damaged file is left out by name."""

import logging
from collections.abc import Iterable
from contextlib import suppress

from filelock import Timeout

from sa_pipeline.schema.tables import TABLES
from sa_pipeline.store.home import Home
from sa_pipeline.store.pointer import Pointer, move_pointer, pointer_path, publish, read_pointer
from sa_pipeline.store.registration import folder_names, is_registered, sound_registration
from sa_pipeline.store.soundness import Inspection

logger = logging.getLogger(__name__)


def mend_links(home: Home) -> None:
    """It opens the files of only those recordings that some view lacks or should not have."""
    stored = set(folder_names(home))
    shown = [_ids_in(home, asset) for asset in TABLES]
    whole = {name for name in stored.intersection(*shown) if pointer_path(home, name).exists()}
    mend_tables(home, sorted(stored.union(*shown) - whole))


def mend_tables(home: Home, recording_ids: Iterable[str], is_thorough: bool = False) -> None:
    for recording_id in recording_ids:
        # Whoever holds the lock is about to publish.
        with suppress(Timeout), home.lock(recording_id).acquire(timeout=0):
            _mend(home, recording_id, is_thorough)


def _mend(home: Home, recording_id: str, is_thorough: bool) -> None:
    known = sound_registration(home, recording_id)
    if not is_registered(home, recording_id) or (known and known.superseded_by):
        publish(home, Pointer(recording_id=recording_id))
        return
    pointer = read_pointer(home, recording_id)
    if is_thorough and pointer.failure and not pointer.results:
        move_pointer(home, pointer)  # the view `results` cannot read one that is damaged
    with Inspection(home, recording_id, is_thorough) as inspection:
        faults = inspection.faults(pointer, with_audio=False)
    for asset, fault in faults.items():
        logger.warning("%s, so `%s` lacks its rows: run `sa-pipeline backfill`", fault, asset)
    sound = {asset: info for asset, info in pointer.results.items() if asset not in faults}
    publish(home, pointer.model_copy(update={"results": sound}))


def _ids_in(home: Home, asset: str) -> set[str]:
    # The empty file that gives a view its columns begins with a dash.
    return {path.stem for path in home.table_dir(asset).glob("[!-.]*.parquet")}
