"""The `cpu` profile from end to end, with the smallest Whisper."""

import json
import shutil

import jiwer
import numpy as np
import soundfile

from sa_pipeline.schema.fields import OBSERVED_FIELDS
from sa_pipeline_tests.shared import CORPUS, SAMPLE, TINY_WHISPER, needs_corpus

TINY = ("--set", f"timeline.model={TINY_WHISPER}")


def letters(records):
    return "".join(c for record in records for c in record["text"].lower() if c.isalnum())


def test_the_sample_silence_and_a_blip(cli, home, tmp_path):
    folder = tmp_path / "in"
    folder.mkdir()
    shutil.copy(SAMPLE, folder)
    soundfile.write(folder / "silence.flac", np.zeros((44_100 * 3, 2)), 44_100)
    soundfile.write(folder / "blip.wav", np.sin(np.arange(800) / 5) / 4, 8_000)
    cli("annotate", folder, *TINY)

    output = {path.stem: json.loads(path.read_text()) for path in home.output_dir.iterdir()}
    assert output["silence"] == output["blip"] == []
    records, reference = output["two_voices"], json.loads(SAMPLE.with_suffix(".json").read_text())
    assert jiwer.cer(letters(reference), letters(records)) < 0.1
    for record in records:
        middle = (record["start_time"] + record["end_time"]) / 2
        turn = min(reference, key=lambda t: max(t["start_time"] - middle, middle - t["end_time"]))
        assert record["speaker_id"] == turn["speaker_id"]
        assert record["classes"]["gender"] in (turn["gender"], None)
        assert tuple(record["classes"]) == tuple(record["confidence"]) == OBSERVED_FIELDS
        assert record["caption"] and record["contextual_inference"]
    assert {record["classes"]["gender"] for record in records} >= {"male", "female"}
    assert "Ready to annotate" in cli("doctor").stdout


@needs_corpus
def test_mandarin_gets_simplified_punctuated_text_and_chinese_labels(cli, home, tmp_path):
    samples, rate = soundfile.read(CORPUS / "timeline" / "zh_01.opus")
    soundfile.write(tmp_path / "新闻.wav", samples[: int(20.5 * rate)], rate)
    cli("annotate", tmp_path / "新闻.wav", *TINY)
    records = json.loads((home.output_dir / "新闻.json").read_text())
    assert "国内" in letters(records) and "國" not in letters(records)
    assert all(record["text"][-1] in "。？！，" for record in records)
    assert {(record["language"], record["accent"]) for record in records} == {("zh", "普通话")}
