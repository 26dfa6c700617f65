from contextlib import nullcontext

import pytest

from sa_pipeline.defs import forgetting, instance, launch, partitions
from sa_pipeline_tests.keeping.project import Project


@pytest.fixture(autouse=True)
def _without_dagster(monkeypatch):
    def materialize(engine, recording_ids, jobs):
        for recording_id in recording_ids:
            engine.run(recording_id)

    monkeypatch.setattr(launch, "materialize", materialize)
    monkeypatch.setattr(launch, "materialize_anywhere", materialize)
    monkeypatch.setattr(instance, "open_instance", lambda home: nullcontext())
    monkeypatch.setattr(partitions, "add_partitions", lambda *_: None)
    monkeypatch.setattr(forgetting, "forget_recording", lambda *_: None)


@pytest.fixture
def project(tmp_path, annotated_project):
    """`a.wav` and `b.wav`, both with consent, annotated into `labels`, with two corrections."""
    return annotated_project.copied_to(tmp_path / "project")


@pytest.fixture(scope="session")
def annotated_project(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(launch, "materialize", lambda e, ids, _: [e.run(key) for key in ids])
        return Project.started(tmp_path_factory.mktemp("keeping") / "project")
