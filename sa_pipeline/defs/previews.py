"""Replaces what Dagster shows of recordings from which a person was erased."""

import sqlite3
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

from sa_pipeline.defs.events import report_outside_a_run
from sa_pipeline.defs.forgetting import forget_recording
from sa_pipeline.defs.instance import using_instance
from sa_pipeline.defs.partitions import add_partitions
from sa_pipeline.engine.runner import Outcome
from sa_pipeline.errors import PipelineError
from sa_pipeline.store.home import Home
from sa_pipeline.store.pointer import read_pointer
from sa_pipeline.store.registration import sound_registration

BUSY_SECONDS = 30


def replace_previews(home: Home, recording_ids: Sequence[str]) -> None:
    if not home.dagster_dir.exists():
        return
    with using_instance(home) as instance:
        for recording_id in recording_ids:
            forget_recording(instance, recording_id)
            known = sound_registration(home, recording_id)
            if not known or known.superseded_by:
                continue
            add_partitions(instance, [recording_id])
            outcome = Outcome(recording_id, read_pointer(home, recording_id).results)
            report_outside_a_run(instance, home, outcome)
    for path in home.dagster_dir.glob("history/**/*.db"):
        _compact(path)


def _compact(path: Path) -> None:
    """SQLite leaves deleted rows in its free pages, and in its write-ahead log."""
    try:
        with closing(sqlite3.connect(path, BUSY_SECONDS, isolation_level=None)) as database:
            database.execute("VACUUM")
            is_busy, *_ = database.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
    except sqlite3.Error as error:
        raise PipelineError(f"{path} cannot be cleared of erased text: {error}") from error
    if is_busy:
        raise PipelineError(f"{path} is in use: stop `ui`, and run `sa-pipeline erase --yes`")
