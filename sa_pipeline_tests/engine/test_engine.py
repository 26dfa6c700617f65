import os
import shutil

import duckdb
import pytest

from sa_pipeline.config.loading import Choice
from sa_pipeline.engine.runner import Engine
from sa_pipeline.engine.status import status_of
from sa_pipeline.errors import UsageError
from sa_pipeline.schema.speech import Hints
from sa_pipeline.schema.tables import TABLES
from sa_pipeline.store import catalog
from sa_pipeline.store.home import Home
from sa_pipeline.store.registry import Registry
from sa_pipeline_tests import fakes


def engine(home, *assignments):
    return Engine(home, Choice().changed(None, [*fakes.ASSIGNMENTS, *assignments]).resolve())


def register(home, source, columns=None, **hints):
    output = home.output_dir / f"{source.stem}.json"
    return Registry(home.create()).register(
        source, output, Hints(**hints), fakes.stated(source, columns)
    )


def rows(home, query):
    return catalog.query(home, query)[1]


@pytest.fixture
def source(tmp_path):
    return fakes.write_tone(tmp_path / "talk.wav")


@pytest.fixture
def done(home, source):
    recording_id = register(home, source).recording_id
    outcome = engine(home).run(recording_id)
    assert (outcome.failure, outcome.computed) == (None, list(TABLES))
    return recording_id


@pytest.mark.parametrize(
    ("assignments", "redone"),
    [
        ([], []),
        (["threads=1", "labeling.concurrency=3", "labeling.base_url=http://127.0.0.1:1"], []),
        (["review.max_rounds=0"], ["reviews", "annotations"]),
        (["review.max_rounds=1"], ["reviews"]),
        (["timeline.options.unused=1"], ["timelines"]),
        (["labeling.options.gender=male"], ["predictions", "reviews", "annotations"]),
    ],
)
def test_a_change_redoes_only_what_it_reaches(home, done, assignments, redone):
    assert engine(home, *assignments).run(done).computed == redone


def test_going_back_to_earlier_settings_computes_nothing(home, done):
    engine(home, "labeling.options.gender=male").run(done)
    assert rows(home, "SELECT DISTINCT classes.gender FROM annotations") == [("male",)]
    assert engine(home).run(done).computed == []
    assert rows(home, "SELECT DISTINCT classes.gender FROM annotations") == [("female",)]


@pytest.mark.parametrize(
    ("assignment", "reason"),
    [("gender=robot", "classes_belong_to_field"), ("fail=true", "told to fail")],
)
def test_invalid_rows_and_crashes_never_replace_good_results(home, done, assignment, reason):
    before = {name: rows(home, f"FROM {name}") for name in TABLES}
    broken = engine(home, "timeline.options.text=Other.", f"labeling.options.{assignment}")
    failure = broken.run(done).failure
    assert failure.asset == "predictions" and reason in failure.reason
    assert {name: rows(home, f"FROM {name}") for name in TABLES} == before
    resumed = engine(home, "timeline.options.text=Other.").run(done)
    assert resumed.computed[0] == "predictions"


def test_a_partial_run_marks_what_it_left_behind(home, done):
    outdated = "SELECT asset FROM results WHERE is_outdated"
    assert rows(home, outdated) == []
    engine(home, "labeling.options.gender=male").run(done, last="predictions")
    assert rows(home, outdated) == [("reviews",)]


def test_new_manifest_columns_need_neither_the_source_nor_any_model(home, source, done):
    register(home, source, {"show": "It's 早间"})
    source.unlink()
    assert engine(home).run(done).computed == ["recordings"]
    assert rows(home, "SELECT metadata['show'] FROM recordings") == [("It's 早间",)]


def test_a_recordings_options_stay_with_it(home, source):
    register(home, source, language="zh", speakers=2)
    assert register(home, source, speakers=3).hints == Hints(language="zh", speakers=3)


def test_the_same_bytes_are_one_recording_with_two_outputs(home, source, done):
    assert register(home, shutil.copy(source, source.with_name("copy.wav"))).recording_id == done
    assert engine(home).run(done).computed == []
    assert sorted(path.name for path in home.output_dir.iterdir()) == ["copy.json", "talk.json"]


def test_an_edited_file_supersedes_the_old_recording_and_undoing_the_edit_restores_it(
    home, source, done
):
    edited = register(home, fakes.write_tone(source, hertz=220)).recording_id
    engine(home).run(edited)
    assert rows(home, "SELECT DISTINCT recording_id FROM annotations") == [(edited,)]
    assert edited in engine(home).run(done).failure.reason

    restored = register(home, fakes.write_tone(source))
    assert restored.recording_id == done and status_of(engine(home), restored).state == "stale"
    assert engine(home).run(done).computed == []
    assert rows(home, "SELECT DISTINCT recording_id FROM annotations") == [(done,)]


def test_a_file_that_changed_after_it_was_added_is_not_taken_for_the_old_one(home, source):
    recording_id = register(home, source).recording_id
    fakes.write_tone(source, hertz=220)
    assert "changed since it was added" in engine(home).run(recording_id).failure.reason


def test_a_home_copied_to_an_awkward_path_opens_and_is_up_to_date(home, done, tmp_path):
    catalog.ensure_catalog(home)
    moved = Home.locate(shutil.copytree(home.root, tmp_path / "it's [a=b] 家"))
    shutil.rmtree(home.root)
    assert rows(moved, "SELECT count(*) FROM annotations") == [(2,)]
    assert status_of(engine(moved), Registry(moved).get(done)).state == "done"
    assert engine(moved, "review.max_rounds=0").run(done).failure is None
    assert not home.root.exists()


def test_a_drive_without_hard_links_will_do(home, source, monkeypatch):
    def refuse(*paths):
        raise PermissionError

    monkeypatch.setattr(os, "link", refuse)
    engine(home).run(register(home, source).recording_id)
    assert rows(home, "SELECT count(*) FROM annotations") == [(2,)]


def test_a_notebook_that_holds_the_catalog_blocks_nothing_and_sees_new_rows(home, done, tmp_path):
    catalog.ensure_catalog(home)
    with duckdb.connect(home.catalog_path) as notebook:
        other = register(home, fakes.write_tone(tmp_path / "other.wav", hertz=200))
        engine(home).run(other.recording_id)
        assert notebook.execute("SELECT count(*) FROM annotations").fetchall() == [(4,)]
        assert rows(home, "SELECT count(*) FROM recordings") == [(2,)]


def test_a_home_from_a_later_release_is_refused(home):
    (home.create().root / "home.json").write_text('{"format_version": 99}')
    with pytest.raises(UsageError, match="upgrade sa-pipeline"):
        Home.locate(home.root)
