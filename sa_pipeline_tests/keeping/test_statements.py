"""What a user said about a recording is current everywhere, at once."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from sa_pipeline.store.home import Home
from sa_pipeline_tests import fakes

CUE = "1\n00:00:00,100 --> 00:00:01,500\nMary Smith: {}\n"


@pytest.mark.parametrize("is_added_again", [True, False])
def test_withdrawn_consent_reaches_the_next_export(project, is_added_again):
    project.manifest.write_text("path,licence,consent\na.wav,CC0,no\nb.wav,CC-BY,yes\n")
    if is_added_again:
        project.run("add", "--manifest", project.manifest)
    assert project.exported().keys() == {"b"}
    assert set(project.states().values()) == {"done"}


def test_consent_can_be_withdrawn_after_the_source_has_gone(project):
    project.source("a").unlink()
    other = project.manifest.with_name("later.csv")
    other.write_text("path,consent\na.wav,no\n")
    project.run("add", "--manifest", other)
    assert project.exported().keys() == {"b"}


def test_a_cleared_cell_and_a_renamed_column_lose_their_values(project):
    project.manifest.write_text("path,license,consent\na.wav,CC0,\nb.wav,CC-BY,yes\n")
    assert "2 recordings no longer have a value for licence" in project.run("status").stderr
    assert project.metadata()[project.id_of("a")] == {"license": "CC0"}


def test_a_cleared_option_is_dropped_and_an_unchanged_one_undoes_no_later_command(project):
    def language():
        project.run("backfill")
        return project.records("b")[0]["language"]

    project.manifest.write_text("path,language\nb.wav,zh\n")
    assert language() == "zh"
    project.manifest.write_text("path,language\nb.wav,\n")
    assert language() == "en"
    project.manifest.write_text("path,language\nb.wav,zh\n")
    assert language() == "zh"
    project.run("add", project.source("b"), "--language", "de")
    project.manifest.write_text("path,language,note\nb.wav,zh,new\n")
    assert language() == "de"


def test_rows_that_disagree_on_the_same_audio_leave_the_column_unknown(project):
    shutil.copy(project.source("a"), project.source("twin"))
    project.manifest.write_text("path,licence,consent\na.wav,NC,yes\ntwin.wav,CC0,yes\n")
    assert "their rows disagree" in project.annotate().stderr
    assert project.metadata()[project.id_of("a")] == {"consent": "yes"}


def test_a_row_rewritten_for_new_audio_gives_the_old_recording_nothing(project):
    old = project.id_of("a")
    fakes.write_tone(project.source("a"), hertz=240)
    project.manifest.write_text("path,licence,consent\na.wav,proprietary,yes\n")
    assert project.metadata()[old] == {"consent": "yes"}


def test_a_manifest_that_is_gone_or_reused_takes_nothing_back(project):
    before = project.metadata()
    project.manifest.write_text("path,consent\nnext_batch.wav,no\n")
    assert project.metadata() == before
    project.manifest.unlink()
    assert project.metadata() == before


def test_a_row_or_manifest_that_can_no_longer_be_read_holds_its_recordings_back(project):
    project.manifest.write_text("path,consent,speakers\na.wav,no,many\nb.wav,yes,\n")
    assert project.exported(status=1).keys() == {"b"}
    project.manifest.write_text("")
    assert project.exported(status=1) == {}
    assert set(project.states().values()) == {"stale"}


def test_a_busy_recording_is_left_out_until_it_shows_its_columns(project):
    project.manifest.write_text("path,licence,consent\na.wav,CC0,no\n")
    with Home(project.home).lock(project.id_of("a")):
        assert project.exported(status=1).keys() == {"b"}
    assert project.exported().keys() == {"b"}


def test_an_edited_timeline_is_stale_and_held_back_until_a_backfill(project):
    timeline = project.root / "b.srt"
    timeline.write_text(CUE.format("First words."))
    project.run("annotate", project.source("b"), "--timeline", timeline)
    timeline.write_text(CUE.format("Better words."))
    assert project.states()[project.id_of("b")] == "stale"
    assert project.exported(status=1).keys() == {"a"}
    project.run("backfill")
    assert "Better words." in project.exported()["b"]


def test_a_timeline_rewritten_for_another_recording_stays_detached(project):
    timeline = project.root / "scratch.srt"
    for name in ("a", "b"):
        timeline.write_text(CUE.format(f"Words of {name}."))
        project.run("annotate", project.source(name), "--timeline", timeline)
    project.run("remove", project.id_of("b"))
    assert "Nothing is stale" in project.run("backfill").stdout


def test_a_shared_timeline_is_edited_for_all_who_share_it(project):
    timeline = project.root / "both.srt"
    timeline.write_text(CUE.format("First words."))
    for name in ("a", "b"):
        project.run("annotate", project.source(name), "--timeline", timeline)
    timeline.write_text(CUE.format("Better words."))
    project.run("annotate", project.source("a"), "--timeline", timeline)
    assert project.states()[project.id_of("b")] == "stale"
    timeline.write_text("no longer subtitles")
    assert set(project.states().values()) == {"failed"} and not project.exported(status=1)


@pytest.mark.parametrize("is_annotated_again", [True, False])
def test_a_row_follows_its_file_to_a_new_name(project, is_annotated_again):
    renamed = project.source("a").rename(project.source("c"))
    if is_annotated_again:
        project.run("annotate", renamed)
    project.manifest.write_text("path,consent\nc.wav,no\nb.wav,yes\n")
    assert project.exported().keys() == {"b"}


def test_a_row_with_an_absolute_path_still_counts_after_a_move(project):
    rows = f"path,consent\n{project.source('a')},{{}}\nb.wav,yes\n"
    project.manifest.write_text(rows.format("yes"))
    project.annotate()
    moved = replace(project, root=project.root.rename(project.root.with_name("moved")))
    moved.manifest.write_text(rows.format("no"))
    assert moved.exported().keys() == {"b"}


def test_a_recordings_folder_from_a_backup_brings_no_consent_back(project):
    folder = project.home / "recordings" / project.id_of("a")
    backup = shutil.copytree(folder, project.root / "backup")
    project.manifest.write_text("path,consent\na.wav,no\nb.wav,yes\n")
    assert project.exported().keys() == {"b"}
    shutil.copytree(backup, folder, dirs_exist_ok=True)
    assert project.exported().keys() == {"b"}


def test_a_replaced_recording_that_returns_under_a_new_name_has_only_its_new_row(project):
    old, saved = project.id_of("a"), shutil.copy(project.source("a"), project.source("old"))
    fakes.write_tone(project.source("a"), hertz=240)
    assert "check that licence=CC0, consent=yes" in project.annotate().stderr
    project.manifest.write_text(f"path,licence,consent\n{saved},NC,\n")
    project.annotate()
    assert project.metadata()[old] == {"licence": "NC"}


def test_a_name_that_two_recordings_had_gives_neither_the_others_values(project):
    manifest, ids = project.root / "calls.csv", []
    for day, consent in (("monday", "no"), ("tuesday", "yes")):
        source = fakes.write_tone(project.root / day / "call.wav", hertz=240 + len(ids))
        manifest.write_text(f"path,consent\ncall.wav,{consent}\n")
        added = project.run("annotate", source, "--manifest", manifest, "--out", source.parent)
        ids.append(json.loads(Path(added.stdout.strip()).read_bytes())[0]["recording_id"])
    assert project.exported().keys() == {"a", "b", ids[1]}


def test_a_table_of_options_alone_drops_no_columns(project):
    before, options = project.metadata(), project.manifest.with_name("options.csv")
    options.write_text("path,speakers\na.wav,2\n")
    project.run("annotate", "--manifest", options)
    assert project.metadata() == before


def test_an_export_says_which_recordings_have_no_row_to_follow(project):
    project.manifest.rename(project.root / "elsewhere.csv")
    export = project.run("export", "srt", "--out", project.root / "set")
    assert "the columns of 2 recordings" in export.stderr
