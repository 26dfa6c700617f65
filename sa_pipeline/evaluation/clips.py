"""Runs the stages on a short clip without the engine's fixed cost for each result.

The stage code and the fingerprints are the engine's. The rows of a clip are kept in two files, one
for the front end and one for the agents, in place of a checked Parquet file a stage and a pointer.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from types import GenericAlias
from typing import Any

from pydantic import BaseModel, create_model

from sa_pipeline.engine.runner import Engine
from sa_pipeline.engine.stages import STAGES, Recipe, Stage
from sa_pipeline.engine.work import Work
from sa_pipeline.errors import RecordingError
from sa_pipeline.evaluation.benchmark import WHOLE_CLIP
from sa_pipeline.files import file_sha256, write_text
from sa_pipeline.observe import Observation, observing
from sa_pipeline.schema import tables
from sa_pipeline.schema.ids import recording_id_for
from sa_pipeline.schema.speech import Hints
from sa_pipeline.schema.tables import Row, Table
from sa_pipeline.store.pointer import Pointer, ResultInfo
from sa_pipeline.store.registration import Registration

_FIRST_AGENT = [stage.name for stage in STAGES].index(tables.CONTRACTS.name)
_FRONT_END, _AGENTS = STAGES[:_FIRST_AGENT], STAGES[_FIRST_AGENT:]
_SCORED = (tables.REVIEWS.name, tables.ANNOTATIONS.name)


class _WorkInMemory(Work):
    def _read(self, table: Table[Row]) -> list[Row]:
        return self._rows[table.name]

    def run(self, stages: Sequence[Stage], kept: Sequence[str], path: Path) -> None:
        stored = _stored_rows(tuple(kept))
        if not path.exists():
            for stage in stages:
                self._rows[stage.name] = self.make(stage)
                if stage.table is tables.RECORDINGS:
                    self._end_turns_at(self._rows[stage.name][0].duration_ms)
            rows = stored.model_construct(None, **{name: self._rows[name] for name in kept})
            write_text(path, rows.model_dump_json(warnings=False))
        # Always through the file, so that a fresh run and a later one see the same values.
        self._rows |= dict(stored.model_validate_json(path.read_bytes()))

    def _end_turns_at(self, duration_ms: int) -> None:
        hints = self.registration.hints
        turns = tuple(
            replace(turn, end_time=duration_ms) if turn.end_time == WHOLE_CLIP[1] else turn
            for turn in hints.timeline or ()
        )
        hints = replace(hints, timeline=turns)
        self.registration = self.registration.model_copy(update={"hints": hints})


def run_clip(engine: Engine, audio: Path, hints: Hints) -> dict[str, list[Any]]:
    """The clip's rows by table: the front end's, the reviews and annotations."""
    try:
        sha256 = file_sha256(audio)
    except OSError as error:
        raise RecordingError(f"cannot be read: {error.strerror}") from error
    # Data sets put the labels in the file's name, so that stays out of the id.
    recording_id = recording_id_for("clip", sha256)
    registration = Registration(
        recording_id=recording_id, sha256=sha256, outputs={str(audio): ""}, hints=hints
    )
    recipes = _chained_recipes(engine, registration)

    folder = engine.home.recording_dir(recording_id)
    folder.mkdir(parents=True, exist_ok=True)
    pointer = Pointer(recording_id=recording_id)
    work = _WorkInMemory(engine.home, engine.profile, engine.adapters, registration, pointer, {})
    with observing(Observation(recording_id)):
        path = folder / f"front_end-{recipes[_FRONT_END[-1].name].fingerprint}.json"
        work.run(_FRONT_END, [stage.name for stage in _FRONT_END], path)
        path = folder / f"labels-{recipes[_AGENTS[-1].name].fingerprint}.json"
        work.run(_AGENTS, _SCORED, path)
    return work._rows


def _chained_recipes(engine: Engine, registration: Registration) -> dict[str, Recipe]:
    """Each input is known by its own fingerprint, in place of a hash of its rows."""
    recipes: dict[str, Recipe] = {}
    made: dict[str, ResultInfo] = {}
    for stage in STAGES:
        recipe = engine.recipe(stage, registration, made)
        known: dict[str, Any] = {"content_hash": recipe.fingerprint}
        recipes[stage.name], made[stage.name] = recipe, ResultInfo.model_construct(**known)
    return recipes


@cache
def _stored_rows(names: tuple[str, ...]) -> type[BaseModel]:
    fields: dict[str, Any] = {
        name: GenericAlias(list, tables.TABLES[name].record) for name in names
    }
    return create_model("StoredRows", **fields)
