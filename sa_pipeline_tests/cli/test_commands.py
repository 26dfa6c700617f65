import json
import subprocess
import sys

import dagster as dg
import pytest

import sa_pipeline
from sa_pipeline.defs.instance import open_instance
from sa_pipeline.schema.tables import TABLES
from sa_pipeline_tests import fakes


def materialized(home, asset):
    with open_instance(home) as instance:
        return instance.get_materialized_partitions(dg.AssetKey(asset))


def test_bad_files_fail_alone_and_a_second_run_redoes_nothing_else(cli, sql, home, tmp_path):
    folder = tmp_path / "in"
    fakes.write_tone(folder / "a" / '第1期 "it\'s".v2.WAV')
    fakes.write_tone(folder / "b" / '第1期 "it\'s".v2.WAV', hertz=200)
    (folder / "a" / "empty.mp3").touch()
    (folder / "a" / "notes.flac").write_text("not audio")

    first = cli("annotate", folder, *fakes.FLAGS, status=1)
    outputs = [home.output_dir / sub / '第1期 "it\'s".v2.json' for sub in "ab"]
    assert first.stdout.splitlines() == list(map(str, outputs))
    assert f"error: {folder / 'a' / 'empty.mp3'}: " in first.stderr
    assert f"error: {folder / 'a' / 'notes.flac'}: " in first.stderr
    assert "2 annotated, 0 already up to date, 2 failed" in first.stderr
    good = {json.loads(path.read_text())[0]["recording_id"] for path in outputs}
    assert materialized(home, "annotations") == good and len(good) == 2

    made = sql("SELECT * FROM results ORDER BY ALL")
    outputs[0].unlink()
    assert "2 already up to date" in cli("annotate", folder, status=1).stderr
    assert sql("SELECT * FROM results ORDER BY ALL") == made
    assert outputs[0].exists()
    for name in TABLES.keys() - {"corrections"}:
        assert {row["recording_id"] for row in sql(f"SELECT recording_id FROM {name}")} == good


def test_a_manifest_and_a_timeline_reach_the_catalog(cli, sql, tmp_path):
    fakes.write_tone(tmp_path / "talk.wav")
    turn = {"speaker_id": "主持人", "start_time": 100, "end_time": 1500, "text": "欢迎收听"}
    (tmp_path / "given.json").write_text(json.dumps([turn]))
    manifest = tmp_path / "files.csv"
    manifest.write_text("Path;Timeline;Language;Topic;Licence\ntalk.wav;given.json;zh;天气;CC0\n")
    cli("annotate", "--manifest", manifest, *fakes.FLAGS)
    assert sql(f"SELECT {', '.join(turn)} FROM annotations") == [turn]
    assert sql("SELECT metadata FROM recordings") == [
        {"metadata": {"licence": "CC0", "topic": "天气"}}
    ]
    assert "天气" in sql("SELECT contextual_inference AS words FROM annotations")[0]["words"]


def test_a_reference_beside_the_audio_is_never_overwritten(cli, home, tmp_path):
    source = fakes.write_tone(tmp_path / "in" / "talk.wav")
    reference = source.with_suffix(".json")
    reference.write_text('[{"start_time": 0, "end_time": 900}]')
    result = cli("annotate", source, "--out", source.parent, *fakes.FLAGS, status=2)
    assert str(reference) in result.stderr
    assert reference.read_text().startswith('[{"start_time"') and not home.exists


def test_another_files_labels_are_never_overwritten(cli, tmp_path):
    first = fakes.write_tone(tmp_path / "a" / "talk.wav")
    cli("annotate", first, *fakes.FLAGS)
    second = fakes.write_tone(tmp_path / "b" / "talk.wav", hertz=200)
    assert f"holds the labels of {first}" in cli("annotate", second, status=2).stderr


def test_a_model_that_is_not_there_is_an_error_and_is_not_saved(cli, home, tmp_path):
    (tmp_path / "model").mkdir()
    source = fakes.write_tone(tmp_path / "talk.wav")
    missing = f"timeline.model={tmp_path / 'no_such_folder'}"
    assert "no_such_folder" in cli("annotate", source, "--set", missing, status=1).stderr
    assert home.saved_choice().overrides == {}
    assert "problem timeline" in cli("doctor", *fakes.FLAGS[:2], "--set", missing, status=1).stdout


def test_add_makes_partitions_and_runs_nothing(cli, sql, home, tmp_path):
    recording_id, _ = cli("add", fakes.write_tone(tmp_path / "talk.wav")).stdout.split("\t")
    with open_instance(home) as instance:
        assert instance.get_dynamic_partitions("recording") == [recording_id]
        assert instance.get_runs() == []
    assert sql("SELECT count(*) AS n FROM annotations") == [{"n": 0}]


@pytest.mark.parametrize(
    "query", ["DROP VIEW priors", "COPY priors TO '{}'", "SELECT 1; COPY priors TO '{}'", "SELEC"]
)
def test_sql_only_reads(cli, home, tmp_path, query):
    home.create()
    cli("sql", query.format(tmp_path / "out.csv"), status=2)
    assert not (tmp_path / "out.csv").exists()


def test_the_python_function_does_the_same_job(cli, tmp_path):
    source = fakes.write_tone(tmp_path / "talk.wav")
    (result,) = sa_pipeline.annotate(str(source), out=tmp_path / "out", settings=fakes.SETTINGS)
    assert (result.state, result.segments) == ("annotated", 2)
    assert [record["speaker_id"] for record in json.loads(result.output.read_text())] == [
        "spk_01",
        "spk_02",
    ]
    with pytest.raises(sa_pipeline.UsageError, match="missing"):
        sa_pipeline.annotate(tmp_path / "missing.wav")


def test_help_loads_no_heavy_library():
    code = "import sys, sa_pipeline.cli.main; print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    )
    assert not {"dagster", "numpy", "polars", "pydantic", "torch"} & set(loaded.stdout.split())
