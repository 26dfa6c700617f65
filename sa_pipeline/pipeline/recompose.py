"""Brings new corrections into the annotations. No model runs, however stale the recording is."""

import logging

from sa_pipeline.errors import PipelineError
from sa_pipeline.pipeline.engine import FINAL_ASSET, Engine, Outcome
from sa_pipeline.schema.tables import CORRECTIONS
from sa_pipeline.store.corrections import log_digest, logged_keys
from sa_pipeline.store.home import Home
from sa_pipeline.store.pointer import read_pointer
from sa_pipeline.store.registry import Registry
from sa_pipeline.store.unfinished import read_mark

logger = logging.getLogger(__name__)


def is_pending(home: Home, recording_id: str) -> bool:
    """Whether the recording has annotations, and its log has grown since they were published."""
    pointer = read_pointer(home, recording_id)
    if FINAL_ASSET not in pointer.results or not (logged := log_digest(home, recording_id)):
        return False
    placed = pointer.results.get(CORRECTIONS.name)
    is_unfinished = pointer.is_mixed or read_mark(home, recording_id) is not None
    return placed is None or placed.settings.get("log") != logged or is_unfinished


def apply_corrections(home: Home, recording_id: str) -> Outcome:
    """Raises if it cannot be done now. The log keeps the corrections for the next run."""
    if not is_pending(home, recording_id):
        return Outcome(recording_id)
    return Engine.for_choice(home, home.saved_choice()).recompose(recording_id)


def apply_pending(home: Home) -> list[str]:
    """Return the recordings whose corrections could not be applied, after a warning for each."""
    registry, behind = Registry(home), []
    for key in logged_keys(home):
        known = registry.with_hash(key)
        if known is None or known.superseded_by:
            continue
        try:
            apply_corrections(home, known.recording_id)
        except (PipelineError, OSError) as error:
            logger.warning("%s lacks its latest corrections: %s", known.path, error)
            behind.append(known.recording_id)
    return behind
