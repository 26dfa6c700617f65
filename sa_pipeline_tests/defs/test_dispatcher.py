"""The backfill's side of a cluster, with a stand-in for the workers. See `make test-cluster`."""

from sa_pipeline.config.loading import Choice
from sa_pipeline.defs import cluster
from sa_pipeline.defs.instance import open_instance
from sa_pipeline.engine.runner import Engine, Listener
from sa_pipeline_tests import fakes


def test_a_recording_that_kills_its_workers_fails_alone(cli, home, tmp_path, monkeypatch):
    sources = [fakes.write_tone(tmp_path / f"{n}.wav", hertz=n) for n in (180, 200)]
    deadly, harmless = (line.split("\t")[0] for line in cli("add", *sources).stdout.splitlines())
    choice = Choice().changed(None, fakes.ASSIGNMENTS)
    launched, outcomes = [], {}

    class Results(Listener):
        def on_outcome(self, outcome):
            outcomes[outcome.recording_id] = outcome

    def work(run_id, workspace):
        run = instance.get_run_by_id(run_id)
        launched.append(run.tags.get("dagster/partition", "both"))
        if launched[-1] == harmless:
            Engine.for_choice(home, choice).run(harmless, run_id=run_id)
        instance.report_run_failed(run, "Its process is gone.")

    monkeypatch.setattr(cluster, "POLL_SECONDS", 0)
    with open_instance(home) as instance:
        monkeypatch.setattr(instance, "launch_run", work)
        engine = Engine(home, choice.resolve(), Results())
        cluster.Dispatcher(engine, instance, workers=1, is_worker=False).run([[deadly, harmless]])
    assert launched == ["both", deadly, harmless, deadly]
    assert "died 3 times" in outcomes[deadly].failure.reason
    assert outcomes[harmless].failure is None and "annotations" in outcomes[harmless].computed


def test_a_worker_needs_the_clusters_settings(cli, home, monkeypatch):
    monkeypatch.setenv("DAGSTER_HOME", "")  # so that the command's own is undone
    home.create()
    assert "names no CeleryRunLauncher" in cli("worker", status=2).stderr
