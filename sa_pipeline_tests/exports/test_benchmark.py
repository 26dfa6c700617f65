import json

import numpy as np
import pytest
import soundfile

from sa_pipeline.exports.formats import benchmark
from sa_pipeline.schema.fields import FIELDS
from sa_pipeline.stages.corrections.editing import confirm, correct
from sa_pipeline_tests.evaluation.benchmarks import run


def references(export, part):
    return [r for p in sorted(export.out.glob(f"{part}/*.json")) for r in json.loads(p.read_text())]


def test_evaluate_scores_the_models_on_the_checked_labels_alone(own):
    ids = [row.segment_id for row in own.rows()]
    correct(own.home, ids[0], "gender", "male")
    confirm(own.home, ids[2], ["gender"])
    confirm(own.home, ids[7], ["gender"])
    correct(own.home, ids[3], "gender", "unknown")
    correct(own.home, ids[4], "gender", "male")
    correct(own.home, ids[4], "rejected", "yes")
    own("benchmark", "--all")
    assert own.selection()["Exported"][0] == 3

    summary = run(own.home, own.out).summary
    assert (summary["failures"], summary["notes"]) == ([], [])
    assert summary["fields"]["gender"]["count"] == 3
    assert summary["average"] == pytest.approx(2 / 3, abs=1e-3)
    assert [name for name in FIELDS if summary["fields"][name]["score"] is not None] == ["gender"]
    assert set(summary["timeline"].values()) == {None}


def test_text_and_speakers_are_scored_on_checked_audio_alone(own):
    rows = own.rows()
    # The fake timeline hears "Hello there." in every second that it is given.
    correct(own.home, rows[1].segment_id, "text", "Hello where.")
    own("benchmark")
    summary = run(own.home, own.out).summary
    assert (summary["timeline"]["cer"], summary["timeline"]["der"]) == (0.1, None)
    assert summary["average"] is None

    confirm(own.home, rows[0].segment_id, ["speaker_id"])
    correct(own.home, rows[2].segment_id, "speaker_id", "Ann Lee")
    own("benchmark", "--overwrite")
    found = [(r["speaker_id"], r["start_time"], r["end_time"]) for r in references(own, "speakers")]
    assert found == [("host", 0, 1500), ("Ann Lee", 2000, 4500)]
    summary = run(own.home, own.out).summary
    assert summary["timeline"]["cer"] == 0.1
    assert summary["timeline"]["der"] > 0


def test_labels_keep_their_context_and_every_reference_lies_on_its_own_audio(own, monkeypatch):
    monkeypatch.setattr(benchmark, "CONTEXT_MS", 1000)
    rows = {row.segment_id: row for row in own.rows()}
    ids = list(rows)
    for index in (0, 5):
        confirm(own.home, ids[index], ["pitch", "text"])
    own("benchmark")
    labels = references(own, "labels")
    assert [(r["segment_id"], "pitch" in r) for r in labels] == [
        *((ids[0], True), (ids[1], False), (ids[4], False), (ids[5], True))
    ]
    assert set(labels[1]) == {"segment_id", "start_time", "end_time", "language"}
    assert labels[0]["classes"] == {"pitch": "high"}

    source, _ = soundfile.read(next(own.home.recordings_dir.glob(f"{own.ids[0]}/audio/orig*")))
    for part in ("labels", "text"):
        spliced, _ = soundfile.read(own.out / part / f"{own.ids[0]}.flac")
        for record in references(own, part):
            row = rows[record["segment_id"]]
            clip = spliced[record["start_time"] * 16 : record["end_time"] * 16]
            assert np.abs(clip - source[row.start_time * 16 : row.end_time * 16]).max() < 1e-6


def test_a_rejected_segment_is_silent_in_the_context_of_a_checked_one(own):
    ids = [row.segment_id for row in own.rows()]
    confirm(own.home, ids[0], ["pitch"])
    correct(own.home, ids[1], "rejected", "yes")
    own("benchmark")
    assert [r["segment_id"] for r in references(own, "labels")] == [ids[0], *ids[2:6]]
    source, _ = soundfile.read(next(own.home.recordings_dir.glob(f"{own.ids[0]}/audio/orig*")))
    source[2500 * 16 : 4000 * 16] = 0
    spliced, _ = soundfile.read(own.out / "labels" / f"{own.ids[0]}.flac")
    assert np.abs(spliced - source).max() < 1e-6


def test_a_whole_speakers_correction_counts_only_where_it_was_made(own):
    ids = [row.segment_id for row in own.rows()]
    correct(own.home, ids[2], "gender", "male", whole_speaker=True)
    correct(own.home, ids[0], "pitch", "low")
    own("benchmark")
    assert [r["segment_id"] for r in references(own, "labels") if "gender" in r] == [ids[2]]
    assert [r["segment_id"] for r in references(own, "labels") if "pitch" in r] == [ids[0]]
    assert own.selection()["Exported"][0] == 2


def test_a_benchmark_needs_checks(export):
    assert "11 with nothing checked" in export("benchmark", status=2).stderr
