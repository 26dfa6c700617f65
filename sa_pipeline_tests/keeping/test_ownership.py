"""Only what this home wrote and nobody changed is overwritten, and no last copy is deleted."""

import json
import shutil
from dataclasses import replace

import duckdb

from sa_pipeline.engine.runner import Engine
from sa_pipeline_tests import fakes
from sa_pipeline_tests.keeping.project import SECOND, contents, cut_short, empty


def test_another_home_leaves_the_labels_alone(project):
    before, stranger = contents(project.labels), project.with_home("other")
    refusal = stranger.run("annotate", project.source("a"), "--out", project.labels, status=2)
    assert "a.json exists, and was not written by" in refusal.stderr
    assert contents(project.labels) == before and not stranger.home.exists()


def test_of_two_homes_that_race_for_one_output_the_later_fails(project, monkeypatch):
    output, run = project.labels / "x.json", Engine.run

    def run_after_the_rival(engine, recording_id):
        output.write_text("[]")
        return run(engine, recording_id)

    monkeypatch.setattr(Engine, "run", run_after_the_rival)
    source = fakes.write_tone(project.source("x"), hertz=240)
    failure = project.run("annotate", source, "--out", project.labels, status=1)
    assert "x.json exists" in failure.stderr and output.read_text() == "[]"


def test_a_copy_of_the_home_writes_and_deletes_only_its_own(project):
    before, copy, a = contents(project.labels), project.with_home("copy"), project.id_of("a")
    shutil.copytree(project.home, copy.home)
    assert "is a copy of" in copy.run("correct", f"{a}-{SECOND}", "text", "Hello you.").stderr
    copy.run("remove", project.id_of("b"))
    assert contents(project.labels) == before
    assert "Hello you." in (copy.home / "output" / "a.json").read_text()


def test_labels_and_manifest_follow_a_project_that_moves(project):
    a, old_root = project.id_of("a"), project.root
    moved = replace(project, root=old_root.rename(old_root.with_name("moved")))
    moved.run("correct", f"{a}-{SECOND}", "text", "Hello you.")
    moved.manifest.write_text("path,consent\na.wav,no\n")
    assert moved.records("a")[1]["text"] == "Hello you."
    assert moved.metadata()[a] == {"consent": "no"} and not old_root.exists()


def test_a_copy_of_a_home_that_had_just_moved_is_still_a_copy(project):
    moved = replace(project, root=project.root.rename(project.root.with_name("moved")))
    before, copy = contents(moved.labels), moved.with_home("copy")
    shutil.copytree(moved.home, copy.home)
    copy.run("remove", moved.id_of("b"))
    assert contents(moved.labels) == before


def test_a_call_without_out_keeps_the_earlier_out_current(project):
    project.run("annotate", project.source("a"))
    project.run("correct", f"{project.id_of('a')}-{SECOND}", "text", "Hello you.")
    for path in (project.labels / "a.json", project.home / "output" / "a.json"):
        assert json.loads(path.read_bytes())[1]["text"] == "Hello you."


def test_a_new_out_leaves_the_earlier_one_as_it_is_and_says_so(project):
    before = contents(project.labels)
    call = project.run("annotate", project.source("a"), "--out", project.root / "second")
    assert "no longer kept current" in call.stderr and "1 already up to date" in call.stderr
    project.run("correct", f"{project.id_of('a')}-{SECOND}", "text", "Hello you.")
    assert contents(project.labels) == before


def test_an_edited_output_that_is_given_as_the_timeline_stays(project):
    output = project.labels / "b.json"
    output.write_text(edited := output.read_text().replace("Hello there", "Hello dear"))
    project.run("annotate", project.source("b"), "--timeline", output)
    assert output.read_text() == edited and set(project.states().values()) == {"done"}


def test_a_missing_output_is_stale_and_comes_back(project):
    a = project.id_of("a")
    (project.labels / "a.json").unlink()
    assert project.states()[a] == "stale"
    assert "rollback" not in project.run("backfill").output
    assert project.id_of("a") == a


def test_a_reused_name_is_announced_inherits_nothing_and_loses_nothing(project):
    old = project.id_of("a")
    fakes.write_tone(project.source("a"), hertz=240)
    assert f"`restore {old}`" in project.run("annotate", project.source("a")).stderr
    new = project.id_of("a")
    assert project.metadata()[new] == {} and old not in project.metadata()
    assert old in project.run("prune").stderr and old in project.run("status").stderr

    project.run("restore", old)
    assert project.metadata()[old] == {"consent": "yes", "licence": "CC0"}
    assert "Hello then." in project.exported()[old]
    project.run("annotate", project.source("a"))
    assert set(project.states().values()) == {"done"} and len(project.states()) == 3


def test_prune_keeps_the_whole_of_a_source_that_was_cut_short(project):
    old = project.id_of("b")
    cut_short(project.source("b"))
    project.annotate()
    project.run("prune")
    assert project.stored(old, "audio/original-*")


def test_removing_what_an_emptied_source_became_keeps_the_good_recording(project):
    before, good = contents(project.labels), project.states()
    empty(project.source("a"))
    project.annotate(status=1)
    (failed,) = project.states().keys() - good
    project.run("remove", failed)
    assert project.states() == good and contents(project.labels) == before


def test_prune_deletes_nothing_of_a_recording_that_has_no_pointer(project):
    a = project.id_of("a")
    for pointer in project.home.rglob(f"{a}/current.json"):
        pointer.unlink()
    project.source("a").unlink()
    project.run("prune")
    project.run("backfill")
    assert "Hello then." in project.exported()["a"]


def test_a_catalog_with_a_users_table_is_kept_when_it_is_rebuilt(project):
    assert not list(project.home.glob("catalog.edited-*"))
    with duckdb.connect(project.home / "catalog.duckdb") as connection:
        connection.execute("CREATE TABLE notes AS SELECT 'mine' AS note")
    shutil.rmtree(project.home / "tables")
    project.run("sql", "FROM annotations")
    (kept,) = project.home.glob("catalog.edited-*")
    with duckdb.connect(kept) as connection:
        assert connection.execute("FROM notes").fetchall() == [("mine",)]


def test_dry_runs_name_what_would_go_and_delete_nothing(project):
    b = project.id_of("b")
    project.run("backfill", "--set", "labeling.options.gender=male")
    project.source("b").unlink()
    before = set(project.root.rglob("*"))
    pruned = project.run("prune", "--dry-run").stdout.splitlines()[:-1]
    removed = project.run("remove", b, "--dry-run").stdout
    assert "only known copy" in removed and str(project.labels / "b.json") in removed
    assert set(project.root.rglob("*")) == before
    project.run("prune")
    gone = {str(path) for path in before if not path.exists() and "changes" not in path.parts}
    assert pruned and gone == set(pruned)


def test_an_edited_output_moves_along_though_its_source_stays(project):
    a, output = project.id_of("a"), project.labels / "a.json"
    output.write_text(output.read_text().replace("Hello", "Hullo"))
    moved = replace(project, root=project.root.with_name("moved"))
    moved.root.mkdir()
    for name in ("home", "labels"):
        (project.root / name).rename(moved.root / name)
    moved.run("correct", f"{a}-{SECOND}", "text", "Hello you.")
    assert moved.records("a")[1]["text"] == "Hello you." and not project.labels.exists()


def test_a_backup_is_a_copy_even_after_the_home_was_renamed(project):
    before, backup = contents(project.labels), project.with_home("backup")
    shutil.copytree(project.home, backup.home)
    project.home.rename(project.root / "renamed")
    backup.run("remove", project.id_of("b"))
    assert contents(project.labels) == before


def test_labels_left_in_an_earlier_out_are_not_overwritten_by_a_namesake(project):
    project.run("annotate", project.source("a"), "--out", project.root / "second")
    namesake = fakes.write_tone(project.root / "other" / "a.wav", hertz=240)
    refusal = project.run("annotate", namesake, "--out", project.labels, status=2)
    assert "holds the labels of" in refusal.stderr


def test_an_output_that_passed_through_several_recordings_moves_along(project):
    for hertz in (240, 260):
        project.run("annotate", fakes.write_tone(project.source("a"), hertz=hertz))
    moved = replace(project, root=project.root.rename(project.root.with_name("moved")))
    moved.run("correct", f"{moved.id_of('a')}-{SECOND}", "text", "Hello you.")
    assert moved.records("a")[1]["text"] == "Hello you."
