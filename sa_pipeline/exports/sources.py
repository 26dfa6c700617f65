"""The recordings of a home as they stood when an export began."""

import os
import shutil
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import polars as pl
import soundfile

from sa_pipeline.audio.clips import Audio
from sa_pipeline.errors import DamageError, RecordingError
from sa_pipeline.exports.inference import Described, described_in
from sa_pipeline.exports.readiness import unready_recordings
from sa_pipeline.inputs.text import fold
from sa_pipeline.schema.annotations import Annotation
from sa_pipeline.schema.fields import Field
from sa_pipeline.schema.frames import from_frame
from sa_pipeline.schema.speech import Recording
from sa_pipeline.schema.tables import (
    ANNOTATIONS,
    CORRECTIONS,
    PREDICTIONS,
    RECORDINGS,
    SEGMENT_CLIPS,
    Row,
    Table,
)
from sa_pipeline.stages.contracts.declared import own_fields_of
from sa_pipeline.store.home import Home
from sa_pipeline.store.pointer import ResultInfo, read_pointer, result_path
from sa_pipeline.store.registry import Registry
from sa_pipeline.store.results import read_frame
from sa_pipeline.store.soundness import Inspection

_LONGEST_NAME_BYTES = 200
_MEASURING_LABELER = "measured"

Models = frozenset[tuple[str, str, str]]
"""Asset, model and revision."""
Revise = Callable[[pl.DataFrame, pl.DataFrame], pl.DataFrame]
"""From a recording's annotations and corrections, the annotations to export."""


@dataclass(frozen=True, slots=True)
class Source:
    """Results never change, so a run that ends during the export does not reach into it."""

    home: Home
    recording_id: str
    name: str
    """The source file's name without its extension, or the id where that would clash."""
    paths: dict[str, Path]
    """By asset."""
    models: Models
    described: Described | None
    hears_diction: bool
    """Its labeler listens for `pronunciation`, and does not take the recogniser's confidence."""
    own_fields: dict[str, Field]

    def rows(self, table: Table[Row], segment_ids: Collection[str] | None = None) -> list[Row]:
        try:
            frame = pl.read_parquet(self.paths[table.name], glob=False)
        except (OSError, pl.exceptions.PolarsError) as error:
            raise RecordingError(f"its {table.name} cannot be read: {error}") from error
        if segment_ids is not None:
            frame = frame.filter(pl.col("segment_id").is_in(list(segment_ids)))
        return from_frame(table, frame)

    def recording(self) -> Recording:
        return self.rows(RECORDINGS)[0]

    def audio(self, stored_path: str) -> Audio:
        with Inspection(self.home, self.recording_id) as inspection:
            if fault := inspection.audio_fault(stored_path):
                raise DamageError(f"{fault}: run `sa-pipeline backfill`")
        with naming_damage():
            return Audio.open(self.home.root / stored_path)


@dataclass
class Snapshot:
    folder: Path
    """Holds each recording's annotations, named for its id."""
    sources: dict[str, Source] = field(default_factory=dict)
    failures: dict[str, str] = field(default_factory=dict)
    unannotated: int = 0


@dataclass(frozen=True, slots=True)
class Selected:
    """A recording, with the segments of it that are exported, in time order."""

    source: Source
    recording: Recording
    annotations: list[Annotation]


@contextmanager
def naming_damage() -> Iterator[None]:
    try:
        yield
    except soundfile.LibsndfileError as error:
        raise RecordingError(f"its stored audio cannot be read: {error.error_string}") from error


def take_snapshot(home: Home, folder: Path, revise: Revise | None = None) -> Snapshot:
    unready = unready_recordings(home)
    registrations = Registry(home).all()
    names = {each.recording_id: Path(each.path).stem for each in registrations}
    uses = Counter(map(fold, [*names, *names.values()]))
    snapshot, shared = Snapshot(folder, failures=unready), dict[Models, Models]()
    folder.mkdir()
    for recording_id, name in sorted(names.items()):
        if recording_id in unready:
            continue
        held = folder / f"{recording_id}.parquet"
        try:
            results = _hold_annotations(home, recording_id, held, revise)
        except RecordingError as error:
            held.unlink(missing_ok=True)
            snapshot.failures[recording_id] = str(error)
            continue
        if ANNOTATIONS.name not in results:
            snapshot.unannotated += 1
            continue
        is_usable = name.isprintable() and len(name.encode()) <= _LONGEST_NAME_BYTES
        is_usable = is_usable and uses[fold(name)] == 1 and not name.startswith(".")
        paths = {
            asset: result_path(home, recording_id, asset, results[asset].fingerprint)
            for asset in (RECORDINGS.name, SEGMENT_CLIPS.name)
        }
        models = frozenset(
            (asset, *model) for asset, info in results.items() for model in info.models.items()
        )
        snapshot.sources[recording_id] = Source(
            home,
            recording_id,
            name if is_usable else recording_id,
            paths | {ANNOTATIONS.name: held},
            shared.setdefault(models, models),
            described_in(results),
            _hears_diction(results),
            own_fields_of(results),
        )
    return snapshot


def _hears_diction(results: Mapping[str, ResultInfo]) -> bool:
    settings = results[PREDICTIONS.name].settings if PREDICTIONS.name in results else {}
    return settings.get("labeling", {}).get("backend", _MEASURING_LABELER) != _MEASURING_LABELER


def _hold_annotations(
    home: Home, recording_id: str, held: Path, revise: Revise | None
) -> dict[str, ResultInfo]:
    """A correction deletes the annotations that it replaces, so the export links to them."""
    while ANNOTATIONS.name in (results := read_pointer(home, recording_id).results):
        path = result_path(
            home, recording_id, ANNOTATIONS.name, results[ANNOTATIONS.name].fingerprint
        )
        try:
            # Read even if only linked: one damaged file would fail the query over them all.
            stored = read_frame(home, recording_id, results[ANNOTATIONS.name])
            if revise and (info := results.get(CORRECTIONS.name)) and info.rows:
                revise(stored, read_frame(home, recording_id, info)).write_parquet(held)
            else:
                try:
                    os.link(path, held)
                except OSError:  # on another drive
                    shutil.copyfile(path, held)
            break
        except pl.exceptions.PolarsError as error:
            raise RecordingError(f"its annotations cannot be read: {error}") from error
        except FileNotFoundError:
            if read_pointer(home, recording_id).results == results:
                raise RecordingError(f"its annotations are gone: {home.portable(path)}") from None
    return results
