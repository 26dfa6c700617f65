"""What the command line and the Python function share: checking a call before any work."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from pathlib import Path

from sa_pipeline.engine.output import refuse_to_overwrite
from sa_pipeline.engine.runner import Engine
from sa_pipeline.inputs.plan import PlannedFile, plan_inputs
from sa_pipeline.schema.speech import Hints
from sa_pipeline.stages import SECTIONS
from sa_pipeline.stages.predictions import specialists
from sa_pipeline.store.catalog import ensure_catalog
from sa_pipeline.store.home import Home
from sa_pipeline.store.registry import Registry


@dataclass(frozen=True, kw_only=True)
class Inputs:
    paths: Sequence[Path]
    out: Path | None = None
    timeline: Path | None = None
    manifest: Path | None = None
    language: str | None = None
    label_language: str | None = None
    speakers: int | None = None
    speaker_per_channel: bool | None = None
    vocabulary: Sequence[str] = ()
    forget_options: bool = False

    def plan(self, home: Home) -> list[PlannedFile]:
        files = plan_inputs(
            self.paths,
            out=self.out.resolve() if self.out else home.output_dir,
            home=home.root,
            timeline=self.timeline,
            manifest=self.manifest,
            language=self.language,
            label_language=self.label_language,
            speakers=self.speakers,
            speaker_per_channel=self.speaker_per_channel,
            vocabulary=self.vocabulary,
            known=lambda: Registry(home).sources(),
        )
        refuse_to_overwrite(home, files)
        if self.forget_options:
            every_hint = tuple(field.name for field in fields(Hints))
            return [replace(file, cleared=every_hint) for file in files]
        return files


def start_engine(home: Home, profile: str | None, assignments: Sequence[str]) -> Engine:
    """The engine for a run. The choice is saved only once its models are known to exist."""
    choice = home.saved_choice().changed(profile, assignments)
    engine = Engine.for_choice(home, choice)
    for stage in SECTIONS:
        engine.adapters.revisions(stage)
    specialists.named_in(engine.profile)
    home.create().save_choice(choice)
    ensure_catalog(home)
    return engine
