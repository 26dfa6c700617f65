"""Brings new corrections into the annotations. No model runs, however stale the recording is."""

import logging
from collections.abc import Sequence

from filelock import Timeout

from sa_pipeline.engine.output import write_outputs
from sa_pipeline.engine.runner import CORRECTED_STAGES, FINAL_ASSET, Engine, Outcome
from sa_pipeline.errors import PipelineError
from sa_pipeline.schema.tables import CORRECTIONS
from sa_pipeline.stages import STAGES
from sa_pipeline.store.changes import kept_pointers
from sa_pipeline.store.corrections import log_digest, logged_keys
from sa_pipeline.store.home import Home
from sa_pipeline.store.pointer import Pointer, move_pointer, read_pointer, result_path
from sa_pipeline.store.registration import Registration
from sa_pipeline.store.registry import Registry
from sa_pipeline.store.soundness import check_results
from sa_pipeline.store.unfinished import mark_finished, mark_unfinished, read_mark

logger = logging.getLogger(__name__)

BUSY_SECONDS = 10


def is_pending(home: Home, recording_id: str) -> bool:
    """Whether the recording's annotations, or their tables and files, lag behind its log."""
    pointer = read_pointer(home, recording_id)
    if FINAL_ASSET not in pointer.results or not log_digest(home, recording_id):
        return False
    return not _has_whole_log(home, pointer) or read_mark(home, recording_id) is not None


def apply_corrections(home: Home, recording_id: str) -> Outcome:
    """Raises if it cannot be done now. The log keeps the corrections for the next run."""
    if not is_pending(home, recording_id):
        return Outcome(recording_id)
    engine = Engine.for_choice(home, home.saved_choice())
    try:
        with home.lock(recording_id).acquire(timeout=BUSY_SECONDS):
            return _recompose(engine, recording_id)
    except Timeout:
        raise PipelineError("a run is busy with the recording") from None


def apply_pending(home: Home) -> list[str]:
    """Return the recordings whose annotations still lack a correction, after a warning for each."""
    registry, behind = Registry(home), []
    for key in logged_keys(home):
        known = registry.with_hash(key)
        if known is None or known.superseded_by:
            continue
        try:
            apply_corrections(home, known.recording_id)
        except (PipelineError, OSError) as error:
            logger.warning("the corrections to %s are not fully applied: %s", known.path, error)
            if not _has_whole_log(home, read_pointer(home, known.recording_id)):
                behind.append(known.recording_id)
    return behind


def warn_of_unplaced(home: Home) -> None:
    registry = Registry(home)
    for known in filter(None, map(registry.with_hash, logged_keys(home))):
        placed = read_pointer(home, known.recording_id).results.get(CORRECTIONS.name)
        for warning in placed.warnings if placed else ():
            logger.warning("%s: %s", known.path, warning)


def _has_whole_log(home: Home, pointer: Pointer) -> bool:
    placed = pointer.results.get(CORRECTIONS.name)
    # An earlier release placed rejections more narrowly.
    if placed is None or placed.version != CORRECTED_STAGES[0].version or pointer.is_mixed:
        return False
    return placed.settings.get("log") == log_digest(home, pointer.recording_id)


def run_corrected_stages(
    engine: Engine, registration: Registration, previous: Pointer, outcome: Outcome
) -> None:
    """On the outcome's results, and in the language that the labels already have."""
    language = previous.results[FINAL_ASSET].settings.get("label_language")
    as_labelled = registration.hinting({"label_language": language})
    engine.making(as_labelled, outcome).make(CORRECTED_STAGES)


def _recompose(engine: Engine, recording_id: str) -> Outcome:
    home = engine.home
    registration, previous = engine.registration(recording_id), read_pointer(home, recording_id)
    if not set(previous.outdated) <= {stage.name for stage in CORRECTED_STAGES}:
        raise PipelineError("the recording's results come from two runs: run a backfill")
    check_results(home, previous, [stage.name for stage in STAGES if stage not in CORRECTED_STAGES])
    outcome = Outcome(recording_id, dict(previous.results))
    run_corrected_stages(engine, registration, previous, outcome)
    outcome.results = {stage.name: outcome.results[stage.name] for stage in STAGES}
    pointer = previous.model_copy(update={"results": outcome.results})
    mark_unfinished(home, recording_id)
    move_pointer(home, pointer)
    write_outputs(home, engine.registration(recording_id))
    mark_finished(home, recording_id)
    _drop_drafts(home, [pointer, previous, *kept_pointers(home, recording_id)])
    return outcome


def _drop_drafts(home: Home, kept: Sequence[Pointer]) -> None:
    """Each correction makes new annotations, and a day's review must not keep them all."""
    recording_id = kept[0].recording_id
    for stage in CORRECTED_STAGES:
        infos = (pointer.results.get(stage.name) for pointer in kept)
        needed = {result_path(home, recording_id, i.asset, i.fingerprint) for i in infos if i}
        pattern = result_path(home, recording_id, stage.name, "*")
        for path in set(pattern.parent.glob(pattern.name)) - needed:
            path.unlink()
