"""A recording's path and manifest columns in its `recordings` row. No model runs for them."""

from datetime import UTC, datetime

from sa_pipeline.engine.recipes import Recipe
from sa_pipeline.schema.tables import RECORDINGS
from sa_pipeline.stages.recordings.stage import described, source_settings
from sa_pipeline.store.home import Home
from sa_pipeline.store.pointer import Pointer, move_pointer, read_pointer
from sa_pipeline.store.registration import Registration
from sa_pipeline.store.soundness import Inspection


def is_described(pointer: Pointer, registration: Registration) -> bool:
    info = pointer.results.get(RECORDINGS.name)
    return info is None or info.settings == source_settings(registration)


def republish(home: Home, registration: Registration) -> None:
    """The caller holds the recording's lock."""
    recording_id = registration.recording_id
    pointer = read_pointer(home, recording_id)
    if registration.superseded_by or is_described(pointer, registration):
        return
    from sa_pipeline.schema.frames import from_frame, to_frame
    from sa_pipeline.store.results import read_frame, write_result

    made = pointer.results[RECORDINGS.name]
    with Inspection(home, recording_id) as inspection:
        if inspection.fault(made, with_audio=False):
            return  # it is out of the views and exports until a run makes it again
    frame = read_frame(home, recording_id, made)
    row = to_frame(RECORDINGS, [described(from_frame(RECORDINGS, frame)[0], registration)])
    recipe = Recipe(made.version, source_settings(registration), made.models, made.inputs)
    changes = {"fingerprint": recipe.fingerprint, "settings": recipe.settings}
    info = made.model_copy(update=changes | {"created_at": datetime.now(UTC)})
    write_result(
        home, recording_id, info, frame.with_columns(row.select(RECORDINGS.descriptive_columns))
    )
    move_pointer(home, pointer.model_copy(update={"results": pointer.results | {made.asset: info}}))
