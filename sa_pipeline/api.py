"""The Python front door."""

import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from sa_pipeline.engine.runner import Engine
from sa_pipeline.operations.batch import BatchListener, FileResult, Materialize, annotate_files
from sa_pipeline.operations.calls import Inputs, start_engine
from sa_pipeline.store.home import Home
from sa_pipeline.store.liveness import dead_run_ids

PathName = str | os.PathLike[str]


def annotate(
    paths: PathName | Iterable[PathName],
    *,
    out: PathName | None = None,
    timeline: PathName | None = None,
    manifest: PathName | None = None,
    language: str | None = None,
    label_language: str | None = None,
    speakers: int | None = None,
    speaker_per_channel: bool | None = None,
    vocabulary: str | Iterable[str] | None = None,
    forget_options: bool = False,
    jobs: int = 1,
    profile: PathName | None = None,
    settings: Mapping[str, object] | None = None,
    home: PathName | None = None,
) -> list[FileResult]:
    """Annotate files or folders as `sa-pipeline annotate` does, and return a result per file.

    `settings` holds what `--set` takes, such as `{"review.max_rounds": 1}`. A recording that
    fails comes back with its `error`. A wrong call raises `UsageError`, and a model that cannot
    be found raises `ModelError`, both before any work is done. With `jobs` above 1, call
    it under `if __name__ == "__main__":`, as with any code that starts processes.
    """
    inputs = Inputs(
        paths=[Path(path) for path in ([paths] if isinstance(paths, str | os.PathLike) else paths)],
        out=Path(out) if out else None,
        timeline=Path(timeline) if timeline else None,
        manifest=Path(manifest) if manifest else None,
        language=language,
        label_language=label_language,
        speakers=speakers,
        forget_options=forget_options,
        speaker_per_channel=speaker_per_channel,
        vocabulary=[vocabulary] if isinstance(vocabulary, str) else list(vocabulary or ()),
    )
    assignments = [
        f"{key}={'null' if value is None else value}" for key, value in (settings or {}).items()
    ]
    profile_name = os.fspath(profile) if profile else None
    return run_annotate(Home.locate(home), inputs, profile_name, assignments, jobs, BatchListener())


def run_annotate(
    home: Home,
    inputs: Inputs,
    profile: str | None,
    assignments: Sequence[str],
    jobs: int,
    listener: BatchListener,
) -> list[FileResult]:
    files = inputs.plan(home)
    engine = start_engine(home, profile, assignments)
    settle_dead_runs(home)
    return annotate_files(engine, files, materializer(jobs), listener)


def materializer(jobs: int) -> Materialize:
    def materialize(engine: Engine, recording_ids: list[str]) -> None:
        # A call with nothing to do never pays for importing Dagster.
        from sa_pipeline.defs import launch

        launch.materialize(engine, recording_ids, jobs)

    return materialize


def settle_dead_runs(home: Home) -> None:
    """Mark the runs whose process was killed as failed."""
    if dead_run_ids(home):
        from sa_pipeline.defs.instance import open_instance

        open_instance(home).dispose()
