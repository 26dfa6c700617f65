"""Going back to the labels and settings from before the last backfill."""

import logging
from collections import Counter
from pathlib import Path

from sa_pipeline.config.loading import Choice
from sa_pipeline.engine.description import republish
from sa_pipeline.engine.output import write_outputs
from sa_pipeline.engine.recompose import apply_pending, warn_of_unplaced
from sa_pipeline.errors import RecordingError, UsageError
from sa_pipeline.schema.tables import RECORDINGS
from sa_pipeline.store.changes import Change, close_change
from sa_pipeline.store.home import Home
from sa_pipeline.store.pointer import Pointer, move_pointer, read_pointer
from sa_pipeline.store.registry import Registry
from sa_pipeline.store.soundness import check_log, check_results
from sa_pipeline.store.unfinished import mark_finished, mark_unfinished

logger = logging.getLogger(__name__)


def roll_back(home: Home, change: Change) -> int:
    """Return how many recordings went back. If interrupted, it can be run again."""
    registry = Registry(home)
    choices: Counter[str] = Counter()
    restored = 0
    for earlier in change.earlier_pointers():
        with home.lock(earlier.recording_id):
            try:
                registration = registry.get(earlier.recording_id)
                if registration.superseded_by:
                    continue
                current = read_pointer(home, earlier.recording_id)
                check_log(home, current)
                pointer = _restored(earlier, current)
                check_results(home, pointer)
            except RecordingError as error:
                logger.warning("%s stays as it is: %s", earlier.recording_id, error)
                continue
            mark_unfinished(home, earlier.recording_id)
            move_pointer(home, pointer)
            republish(home, registration)
            write_outputs(home, registration)
            if not earlier.is_mixed:
                mark_finished(home, earlier.recording_id)
        restored += 1
        if earlier.choice:
            choices[earlier.choice.model_dump_json()] += 1
    if choices:
        home.save_choice(_pinned(Choice.model_validate_json(choices.most_common(1)[0][0])))
    change.delete()
    close_change(home)
    apply_pending(home)  # corrections made since the backfill stay
    warn_of_unplaced(home)
    return restored


def _restored(earlier: Pointer, current: Pointer) -> Pointer:
    """The path and manifest columns stay today's: a changed licence must not come undone."""
    results, source = dict(earlier.results), current.results.get(RECORDINGS.name)
    if source and source.content_hash == results[RECORDINGS.name].content_hash:
        results[RECORDINGS.name] = source
    return earlier.model_copy(update={"results": results, "failure": None})


def _pinned(choice: Choice) -> Choice:
    """A profile file that has been edited since must not undo the rollback."""
    try:
        is_edited = choice.changed().file_contents != choice.file_contents
    except UsageError:
        is_edited = True
    if not is_edited:
        return choice
    logger.warning("%s is set aside until you name it again with --profile", choice.profile)
    return choice.model_copy(update={"profile": f"{Path(choice.profile)} (before its last edit)"})
