"""The one loop over stages: each is fingerprinted and, if need be, run, validated and stored."""

import time
from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass, field
from datetime import UTC, datetime
from functools import partial
from typing import Any

import polars as pl

from sa_pipeline.engine.backends import Adapters
from sa_pipeline.engine.recipes import Recipe, languages_of, recipe_for
from sa_pipeline.observe import Observation, observing
from sa_pipeline.schema.checks import validate
from sa_pipeline.schema.fields import LabelLanguage, label_language_for
from sa_pipeline.schema.frames import from_frame, to_frame
from sa_pipeline.schema.speech import Segment, label_language_of
from sa_pipeline.schema.tables import TABLES, TIMELINES, Row, Table
from sa_pipeline.stages.declaration import Stage, Subject
from sa_pipeline.stages.work import Chosen, Work
from sa_pipeline.store.pointer import ResultInfo
from sa_pipeline.store.results import content_hash, find_result, read_frame, write_result
from sa_pipeline.store.soundness import Inspection


@dataclass
class Making:
    """One recording's results, as far as they have been made or found."""

    subject: Subject
    adapters: Adapters
    results: dict[str, ResultInfo] = field(default_factory=dict)
    computed: list[str] = field(default_factory=list)
    run_id: str | None = None
    report: Callable[[str, float], None] = lambda asset, share: None
    _frames: dict[str, pl.DataFrame] = field(default_factory=dict)
    _rows: dict[str, list[Any]] = field(default_factory=dict)

    def make(self, stages: Iterable[Stage]) -> None:
        with Inspection(self.subject.home, self._id) as inspection:
            for stage in stages:
                recipe = recipe_for(stage, self.subject, self.adapters, self.results)
                stored = find_result(self.subject.home, self._id, stage.name, recipe.fingerprint)
                if stored and not inspection.fault(stored):
                    self.results[stage.name] = stored
                else:
                    self._run(stage, recipe)

    def read(self, table: Table[Row]) -> list[Row]:
        # Always through a frame, so that a fresh run and a resumed one see the same values.
        if table.name not in self._rows:
            frame = self._frames.pop(table.name, None)
            if frame is None:
                frame = read_frame(self.subject.home, self._id, self.results[table.name])
            self._rows[table.name] = from_frame(table, frame)
        return self._rows[table.name]

    def store(self, stage: Stage, recipe: Recipe, rows: list[Any], **about: Any) -> None:
        """`about` gives the attributes of `ResultInfo` that the recipe and rows do not."""
        frame = to_frame(stage.table, rows)
        validate(stage.table, frame)
        info = ResultInfo(
            recording_id=self._id,
            asset=stage.name,
            fingerprint=recipe.fingerprint,
            content_hash=content_hash(stage.table, frame),
            rows=len(frame),
            created_at=datetime.now(UTC),
            **asdict(recipe),
            **about,
        )
        write_result(self.subject.home, self._id, info, frame)
        self.results[stage.name], self._frames[stage.name] = info, frame

    def work(self, stage: Stage) -> Work:
        subject, adapters = self.subject, self.adapters
        sections = {
            name: Chosen(
                adapters.settings[name], adapters.is_off(name), partial(adapters.get, name)
            )
            for name in (section.name for section in stage.sections)
        }
        return Work(
            stage,
            subject.home,
            subject.registration,
            adapters.runtime,
            stage.settings(subject),
            {name: partial(self.read, TABLES[name]) for name in stage.inputs},
            sections,
            next(iter(languages_of(stage, subject, self.results)), None),
        )

    def _run(self, stage: Stage, recipe: Recipe) -> None:
        work, report = self.work(stage), partial(self.report, stage.name)
        report(0.0)
        started = time.perf_counter()
        try:
            with observing(Observation(self._id, report)) as observation:
                rows = stage.run(work)
        finally:
            work.scratch.unlink(missing_ok=True)
        self.store(
            stage,
            recipe,
            rows,
            run_id=self.run_id,
            seconds=round(time.perf_counter() - started, 3),
            counts=observation.counts,
            warnings=tuple(observation.warnings),
            languages=_languages(rows) if stage.table is TIMELINES else (),
        )
        self.computed.append(stage.name)

    @property
    def _id(self) -> str:
        return self.subject.registration.recording_id


def _languages(segments: list[Segment]) -> tuple[LabelLanguage, ...]:
    others = sorted({label_language_for(segment.language) for segment in segments})
    return tuple(dict.fromkeys([label_language_of(segments), *others]))
