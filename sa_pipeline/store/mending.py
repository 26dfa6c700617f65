"""Keeps `tables/` whole: a lost link is made again, and a damaged file is left out by name."""

import logging
import os
from collections.abc import Iterable
from contextlib import suppress

from filelock import Timeout

from sa_pipeline.files import replacing
from sa_pipeline.schema.tables import TABLES
from sa_pipeline.store.home import Home
from sa_pipeline.store.pointer import Pointer, move_pointer, pointer_path, publish, read_pointer
from sa_pipeline.store.registration import folder_names, is_registered, sound_registration
from sa_pipeline.store.soundness import Inspection

logger = logging.getLogger(__name__)


def mend_links(home: Home) -> None:
    """It opens the files of only those recordings whose links are missing or have changed."""
    stamp = home.root / "tables" / "mended.stamp"
    since = stamp.stat().st_mtime_ns if stamp.exists() else 0
    with replacing(stamp) as next_stamp:
        next_stamp.touch()  # first, and by the drive's own clock
        stored = set(folder_names(home))
        shown = [_change_times(home, asset) for asset in TABLES]
        untouched = {
            name
            for name in stored
            if all(times.get(name, since) < since for times in shown)
            and pointer_path(home, name).exists()
        }
        mend_tables(home, sorted(stored.union(*shown) - untouched))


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


def _change_times(home: Home, asset: str) -> dict[str, int]:
    """By recording. A hard link's time also tells when its result was changed or deleted."""
    times = {}
    with suppress(FileNotFoundError), os.scandir(home.table_dir(asset)) as entries:
        # The empty file that gives a view its columns begins with a dash.
        for entry in (each for each in entries if each.name[0] not in "-."):
            with suppress(FileNotFoundError):
                times[entry.name.removesuffix(".parquet")] = entry.stat().st_ctime_ns
    return times
