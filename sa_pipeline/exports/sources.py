"""The recordings of a home as they stood when an export began."""

from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import polars as pl
import soundfile

from sa_pipeline.audio.clips import Audio
from sa_pipeline.errors import RecordingError
from sa_pipeline.inputs.text import fold
from sa_pipeline.schema.annotations import Annotation
from sa_pipeline.schema.frames import from_frame
from sa_pipeline.schema.speech import Recording
from sa_pipeline.schema.tables import ANNOTATIONS, RECORDINGS, SEGMENT_CLIPS, Row, Table
from sa_pipeline.store.home import Home
from sa_pipeline.store.pointer import read_pointer, result_path
from sa_pipeline.store.registry import Registry

_READ = (RECORDINGS, SEGMENT_CLIPS, ANNOTATIONS)
_LONGEST_NAME_BYTES = 200


@dataclass(frozen=True, slots=True)
class Source:
    """Results never change, so a run that ends during the export does not reach into it."""

    home: Home
    recording_id: str
    name: str
    """The source file's name without its extension, or the id where that would clash."""
    fingerprints: dict[str, str]
    models: frozenset[tuple[str, str, str]]
    """Asset, model and revision."""

    def path_of(self, table: Table[Row]) -> Path:
        return result_path(self.home, self.recording_id, table.name, self.fingerprints[table.name])

    def rows(self, table: Table[Row], segment_ids: Collection[str] | None = None) -> list[Row]:
        try:
            frame = pl.read_parquet(self.path_of(table), glob=False)
        except (OSError, pl.exceptions.PolarsError) as error:
            raise RecordingError(f"its {table.name} cannot be read: {error}") from error
        if segment_ids is not None:
            frame = frame.filter(pl.col("segment_id").is_in(list(segment_ids)))
        return from_frame(table, frame)

    def recording(self) -> Recording:
        return self.rows(RECORDINGS)[0]

    def audio(self, stored_path: str, channel: int | None = None) -> Audio:
        path = self.home.root / stored_path
        if not path.exists():
            raise RecordingError(f"its stored audio is gone: {stored_path}")
        with naming_damage():
            return Audio.open(path, channel)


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


def find_sources(home: Home) -> tuple[dict[str, Source], int]:
    """The annotated recordings by id, and the number of others."""
    registrations = Registry(home).all()
    names = {each.recording_id: Path(each.path).stem for each in registrations}
    uses = Counter(map(fold, [*names, *names.values()]))
    sources = {}
    shared: dict[frozenset[tuple[str, str, str]], frozenset[tuple[str, str, str]]] = {}
    for recording_id, name in sorted(names.items()):
        results = read_pointer(home, recording_id).results
        if ANNOTATIONS.name not in results:
            continue
        is_usable = name.isprintable() and len(name.encode()) <= _LONGEST_NAME_BYTES
        is_usable = is_usable and uses[fold(name)] == 1 and not name.startswith(".")
        models = frozenset(
            (asset, model, revision)
            for asset, info in results.items()
            for model, revision in info.models.items()
        )
        sources[recording_id] = Source(
            home,
            recording_id,
            name if is_usable else recording_id,
            {table.name: results[table.name].fingerprint for table in _READ},
            shared.setdefault(models, models),
        )
    return sources, len(registrations) - len(sources)
