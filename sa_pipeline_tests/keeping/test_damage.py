"""Damage is noticed, named and confined, and what can be made again is."""

import os
import shutil
from pathlib import Path

import polars as pl
import pytest

from sa_pipeline_tests.keeping.project import SECOND, contents, cut_short, empty, flip_a_byte

COUNT = "SELECT count(text) AS n FROM annotations"


def current(project, name, asset):
    query = (
        f"SELECT fingerprint FROM results WHERE asset = '{asset}' AND recording_id LIKE '{name}-%'"
    )
    (row,) = project.ask("sql", query)
    return project.stored(project.id_of(name), f"results/{asset}-{row['fingerprint']}.parquet")[0]


def as_older_backup(log):
    log.write_bytes(log.read_bytes().splitlines(keepends=True)[0])


@pytest.mark.parametrize("harm", [as_older_backup, Path.unlink, cut_short])
def test_a_log_that_lost_corrections_gets_them_back(project, harm):
    (log,) = project.home.glob("corrections/*.jsonl")
    whole, exported, labels = log.read_bytes(), project.exported(), contents(project.labels)
    harm(log)
    assert project.exported() == exported and log.read_bytes() == whole
    assert "Nothing is stale" in project.run("backfill").stdout
    assert contents(project.labels) == labels


def test_a_log_that_is_lost_with_its_spare_stops_its_recording_alone(project):
    labels, a = contents(project.labels), project.id_of("a")
    for log in project.home.rglob("corrections/*.jsonl"):
        as_older_backup(log)
    assert project.exported(status=1).keys() == {"b"}
    for command in (["backfill"], ["correct", f"{a}-{SECOND}", "gender", "male"]):
        assert ".jsonl lacks 1 of the corrections" in project.run(*command, status=1).stderr
    assert project.states()[a] == "failed" and contents(project.labels) == labels


@pytest.mark.parametrize("harm", [cut_short, flip_a_byte, Path.unlink])
def test_damaged_annotations_are_named_left_out_and_made_again(project, harm):
    a, path, exported = project.id_of("a"), current(project, "a", "annotations"), project.exported()
    harm(path)
    assert path.name in project.run("status", "--json").stdout
    assert project.exported(status=1).keys() == {"b"}
    for command in (
        ["explain", f"{a}-{SECOND}", "text"],
        ["correct", f"{a}-{SECOND}", "--confirm"],
    ):
        assert path.name in project.run(*command, status=1).stderr
    assert "rollback" not in project.run("backfill").output
    assert project.exported() == exported and project.ask("sql", COUNT) == [{"n": 4}]


def test_a_query_leaves_out_damage_that_kept_its_size_and_time(project):
    a, path = project.id_of("a"), current(project, "a", "annotations")
    link, stat = project.home / "tables" / "annotations" / f"{a}.parquet", path.stat()
    for each in (path, link):
        each.write_bytes(bytes(stat.st_size))
        os.utime(each, ns=(stat.st_atime_ns, stat.st_mtime_ns))
    for _ in range(2):
        answer = project.run("sql", COUNT, "--json")
        assert path.name in answer.stderr and '"n": 2' in answer.stdout
    assert project.states()[a] == "stale"


def test_missing_links_and_a_damaged_catalog_do_not_shorten_a_count(project):
    (project.home / "tables" / "annotations" / f"{project.id_of('a')}.parquet").unlink()
    assert project.ask("sql", COUNT) == [{"n": 4}]
    cut_short(project.home / "tables" / "catalog.duckdb")
    assert project.ask("sql", COUNT) == [{"n": 4}]


@pytest.mark.parametrize("harm", [cut_short, Path.unlink])
def test_stored_audio_is_decoded_again_from_its_source(project, harm):
    (audio,) = project.stored(project.id_of("a"), "audio/original-*")
    whole = audio.read_bytes()
    harm(audio)
    project.source("a").rename(project.root / "away.wav")
    assert audio.name in project.run("backfill", status=1).stderr
    (project.root / "away.wav").rename(project.source("a"))
    project.run("backfill")
    assert audio.read_bytes() == whole and set(project.states().values()) == {"done"}


def test_every_result_is_made_again_from_the_stored_audio_alone(project):
    exported = project.exported()
    project.source("a").unlink()
    shutil.rmtree(project.stored(project.id_of("a"), "results")[0])
    project.run("backfill")
    assert project.exported() == exported


@pytest.mark.parametrize("name", ["recording.json", "current.json", "settings.json", "home.json"])
def test_an_emptied_file_is_restored_from_its_spare(project, name):
    path = min(each for each in project.home.rglob(name) if "spare" not in each.parts)
    whole = path.read_bytes()
    empty(path)
    assert f"{path} was damaged" in project.run("status").stderr
    assert path.read_bytes() == whole


@pytest.mark.parametrize("name", ["settings.json", "home.json"])
def test_without_a_spare_the_file_is_named(project, name):
    for path in project.home.rglob(name):
        empty(path)
    assert f"{project.home / name} is damaged" in project.run("status", status=1).stderr


def test_a_registration_past_mending_fails_alone_and_can_be_added_again_or_removed(project):
    a, b = project.id_of("a"), project.id_of("b")
    for path in project.home.rglob(f"{a}/recording.json"):
        empty(path)
    assert project.states() == {a: "failed", b: "done"}
    assert project.exported(status=1).keys() == {"b"}
    project.annotate()
    assert "Hello then." in project.exported()["a"]
    for path in project.home.rglob(f"{a}/recording.json"):
        empty(path)
    project.run("remove", a)
    assert project.states() == {b: "done"}


def test_a_rollback_passes_over_earlier_results_that_are_damaged(project):
    earlier = current(project, "b", "reviews")
    project.run("backfill", "--set", "labeling.options.gender=male")
    cut_short(earlier)
    assert earlier.name in project.run("rollback").stderr
    assert [project.records(name)[1]["gender"] for name in "ab"] == ["female", "male"]


def test_a_query_never_answers_from_a_result_that_changed_but_still_parses(project):
    path = current(project, "a", "annotations")
    link = project.home / "tables" / "annotations" / f"{project.id_of('a')}.parquet"
    changed = pl.read_parquet(path).with_columns(text=pl.lit("Jello."))
    for each in (path, link):
        with each.open("wb") as file:
            changed.write_parquet(file)
    answer = project.run("sql", "SELECT text FROM annotations")
    assert "Jello" not in answer.stdout and path.name in answer.stderr
