"""Sources and outputs that are moved, renamed, edited or damaged between commands."""

import json
import os
import shutil

import pytest

import sa_pipeline
from sa_pipeline_tests import fakes


@pytest.fixture
def talk(cli, tmp_path):
    source = fakes.write_tone(tmp_path / "a" / "talk.wav")
    cli("annotate", source, *fakes.FLAGS)
    return source


def owner(path):
    return json.loads(path.read_text())[0]["recording_id"]


def test_an_output_belongs_to_one_recording_even_after_its_source_has_gone(cli, home, talk):
    output = home.output_dir / "talk.json"
    first = owner(output)
    talk.unlink()
    second = fakes.write_tone(talk.parents[1] / "b" / "talk.wav", hertz=200)
    assert f"remove {first}" in cli("annotate", second, status=2).stderr

    output.unlink()
    cli("annotate", second)
    cli("backfill", "--set", "review.max_rounds=0")
    assert owner(output) != first


def test_two_added_files_cannot_claim_one_output(cli, tmp_path):
    cli("add", fakes.write_tone(tmp_path / "a" / "talk.wav"))
    cli("add", fakes.write_tone(tmp_path / "b" / "talk.wav", hertz=200), status=2)


def test_an_edited_output_is_kept(cli, home, talk):
    output = home.output_dir / "talk.json"
    edited = output.read_text().replace("Hello there", "Hello, dear")
    output.write_text(edited)
    assert "had been edited" in cli("annotate", talk).stderr
    (kept,) = home.output_dir.glob("talk.json.edited-*")
    assert kept.read_text() == edited and "Hello there" in output.read_text()


def test_a_renamed_file_leaves_its_old_name_behind(cli, sql, talk):
    renamed = talk.rename(talk.with_name("chat.wav"))
    cli("annotate", renamed)
    assert sql("SELECT path FROM recordings") == [{"path": str(renamed)}]
    cli("annotate", fakes.write_tone(renamed, hertz=220))
    assert len(sql("SELECT path FROM recordings")) == 1


def test_prune_keeps_the_last_copy_of_a_file_that_was_damaged(cli, home, talk):
    talk.write_bytes(b"")
    cli("annotate", talk, status=1)
    cli("prune")
    assert len(list(home.recordings_dir.glob("*/audio/original-*"))) == 1
    cli("annotate", fakes.write_tone(talk, hertz=220))
    cli("prune")
    assert len(list(home.recordings_dir.glob("*/audio/original-*"))) == 2


def test_options_can_be_withdrawn(cli, sql, talk):
    timeline, manifest = talk.with_name("wrong.json"), talk.with_name("files.csv")
    timeline.write_text('[{"start_time": 1000, "end_time": 90000}]')
    cli("annotate", talk, "--timeline", timeline, status=1)
    assert "--forget-options" in cli("annotate", talk, status=1).stderr
    cli("annotate", talk, "--forget-options", "--language", "zh")
    assert sql("SELECT DISTINCT language FROM annotations") == [{"language": "zh"}]
    manifest.write_text("path,language\ntalk.wav,auto\n")
    cli("annotate", "--manifest", manifest)
    assert sql("SELECT DISTINCT language FROM annotations") == [{"language": "en"}]


def test_rollback_keeps_todays_manifest_columns(cli, sql, talk):
    cli("backfill", "--set", "labeling.options.gender=male")
    manifest = talk.with_name("files.csv")
    manifest.write_text("path,licence\ntalk.wav,proprietary\n")
    cli("annotate", "--manifest", manifest)
    cli("rollback")
    assert sql("SELECT metadata FROM recordings") == [{"metadata": {"licence": "proprietary"}}]
    assert "1 done" in cli("status").stderr


def test_a_name_in_another_encoding_fails_alone_and_another_home_is_no_input(home, talk):
    shutil.copy(talk, talk.with_name(os.fsdecode(b"\xd6\xd0.wav")))
    shutil.copytree(home.root, talk.with_name("old_home"))
    results = sa_pipeline.annotate(talk.parent)
    assert [each.state for each in results] == ["unchanged", "failed"]
    assert "not UTF-8" in results[1].error


def test_removing_keeps_an_output_that_the_user_edited(cli, home, talk):
    output = home.output_dir / "talk.json"
    output.write_text(edited := output.read_text().replace("Hello", "Hullo"))
    assert "so it is kept" in cli("remove", owner(output)).stderr
    assert output.read_text() == edited and not list((home.root / "claims").iterdir())
