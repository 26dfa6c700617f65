"""The commands in benchmarks/ that the published figures on talk rest on."""

import numpy as np
import pytest

from benchmarks import exported_clips, simulated_talk
from benchmarks.false_starts import FalseStart, write_false_starts
from sa_pipeline_tests.evaluation.benchmarks import segment, write_files

SENTENCE = "该楼盘的人气有了明显的增加"


@pytest.mark.parametrize(
    ("start", "end", "text", "is_unwritten"),
    [
        (0, 6200, "大家好" + SENTENCE, True),
        (1000, 6200, SENTENCE, True),
        (1000, 6200, "该" + SENTENCE, True),
        (1000, 3800, "该楼盘的人气", True),
        (0, 2500, "大家好", True),
        (1000, 6200, "该楼盘的人气，" + SENTENCE, False),
        (1000, 6200, "盖楼盘的人气，" + SENTENCE, False),
        (1000, 2500, "该楼盘的人气", False),
        (2400, 6200, SENTENCE, False),
    ],
)
def test_a_false_start_in_a_clip_needs_its_words(tmp_path, start, end, text, is_unwritten):
    records = [
        segment("A", 0, 0.9, "大家好"),
        segment("A", 1, 2.5),
        segment("A", 2.6, 6.2, SENTENCE),
    ]
    reference = write_files(tmp_path, talk=records) / "talk.json"
    write_false_starts(reference, [FalseStart("talk", 1000, 2500, 2600, SENTENCE)])
    score = exported_clips.score([(start, end, "spk_01", text, True)], reference)
    assert bool(score.unwritten(score.clips)) == is_unwritten
    assert ("NOT WRITTEN" in exported_clips.table([score], listing=True)) == is_unwritten


def test_simulated_talk_has_sound_exactly_where_its_reference_has_speech():
    per_ms, random = simulated_talk.PER_MS, np.random.default_rng(0)
    burst = np.pad(random.standard_normal(3000 * per_ms, np.float32), 300 * per_ms)
    sentences = [simulated_talk.tightened("AB"[n % 2], burst, f"s{n}") for n in range(40)]
    talk = simulated_talk.Talk("talk", "en")
    simulated_talk.converse(talk, simulated_talk.script(sentences, 120, random), random)

    voices = np.zeros((2, len(talk.samples) // per_ms), int)
    for record in talk.reference:
        voices["AB".index(record["speaker_id"]), record["start_time"] : record["end_time"]] += 1
    is_loud = talk.samples[: voices.shape[1] * per_ms].reshape(-1, per_ms).std(axis=1) > 0.05
    assert (is_loud == voices.any(axis=0)).mean() > 0.98
    assert voices.max() == 1  # nobody talks over themselves
    assert voices.all(axis=0).any()
    assert {each.start_time for each in talk.false_starts} == {
        record["start_time"] for record in talk.reference if record["kind"] == "false_start"
    }
    assert talk.false_starts
