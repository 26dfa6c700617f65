"""Every expected value here is worked out in its comment, or by a slower method."""

from itertools import permutations

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sa_pipeline.evaluation.timeline import diarization_errors
from sa_pipeline.schema.speech import Turn
from sa_pipeline_tests.evaluation.benchmarks import run, score, segment, write_files

TALK = [segment("A", 0, 2, "今天天气很好"), segment("B", 2, 4, "是的")]


def rates(summary, names="cer cpcer tcpcer der"):
    return pytest.approx([summary["timeline"][name] for name in names.split()])


def test_a_perfect_prediction_is_perfect_under_any_names_and_spelling(home):
    renamed = [segment("A", 2, 4, "是的！"), segment("B", 0, 2, "今天，天氣很好。")]
    summary = score(home, {"a": TALK}, {"a": renamed})
    assert rates(summary) == [0, 0, 0, 0]
    assert summary["timeline"]["wer"] is summary["average"] is None
    assert summary["fields"]["gender"] == {"score": None}


def test_a_late_turn_costs_only_within_the_collar(home):
    late = {"a": [segment("y", 0.1, 2.1, "今天天汽很好"), segment("x", 20, 22, "是的")]}
    # One substitution in 8; out of time, 是的 is also two deletions and two insertions.
    # DER scores 1.5 s of each turn: B's is missed, and 2 s are false.
    assert rates(score(home, {"a": TALK}, late)) == [1 / 8, 1 / 8, 5 / 8, 3.5 / 3]
    wide = score(home, {"a": TALK}, late, "evaluation.tcp_collar_s=30", "evaluation.der_collar_s=0")
    # With no collar, 0.1 s of A is missed too, and all of B is wrong.
    assert rates(wide) == [1 / 8, 1 / 8, 1 / 8, 4.1 / 4]


def test_merged_speakers_cost_cpcer_but_not_cer(home):
    merged = [segment("x", 0, 4, "今天天气很好是的")]
    summary = score(home, {"a": TALK}, {"a": merged})
    assert rates(summary, "cer cpcer der speaker_count_error") == [0, 4 / 8, 1 / 2, 1]


def test_errors_are_pooled_and_a_missing_prediction_is_deleted(home):
    summary = score(home, {"a": TALK, "b": [segment("A", 0, 1, "你好")]}, {"a": TALK})
    # 2 of 10 characters, and 0.5 of 3.5 s; the mean of the two rates would be a half.
    assert rates(summary) == [0.2, 0.2, 0.2, 0.5 / 3.5]
    assert "b.json" in summary["notes"][0]


def test_english_has_a_word_error_rate_and_a_slice_of_its_own(home):
    english = [segment("A", 0, 3, "i have two cats", language="en")]
    predictions = {"a": TALK, "b": [segment("A", 0, 3, "I have 2 hats.")]}
    summary = score(home, {"a": TALK, "b": english}, predictions)
    assert rates(summary, "cer wer") == [1 / 20, 1 / 4]
    assert rates(summary["slices"]["language"]["en"], "cer") == [1 / 12]


def test_only_what_the_reference_holds_is_scored(home):
    partial = [segment("A", 0, 2, "今天天气很好"), segment("B", 2, 4)]
    heard = [segment("x", 0, 4, "今天天气很好这些没有参考")]
    assert rates(score(home, {"a": partial}, {"a": heard}), "cer cpcer") == [0, 0]
    nameless = [segment(None, 0, 2, "你好")]
    summary = score(home, {"a": nameless}, {"a": nameless})
    assert [summary["timeline"][name] for name in ("cer", "cpcer", "der")] == [0, None, None]


def test_text_where_nothing_is_spoken_counts_as_inserted(home):
    predictions = {"a": TALK, "music": [segment("x", 0, 3, "谢谢")]}
    assert rates(score(home, {"a": TALK, "music": []}, predictions)) == [2 / 8, 2 / 8, 2 / 8, 1]


def test_more_speakers_than_meeteval_takes(home):
    crowd = [segment(f"s{i}", i, i + 1, chr(0x4E00 + i) * 2) for i in range(21)]
    predicted = [row | {"speaker_id": f"x{min(i, 19)}"} for i, row in enumerate(crowd)]
    # The last two speakers are merged: two insertions and two deletions.
    assert rates(score(home, {"a": crowd}, {"a": predicted}), "cpcer tcpcer") == [4 / 42, 4 / 42]


def test_one_rttm_may_hold_every_recording(home, tmp_path):
    line = "SPEAKER {} 1 {} 2.0 <NA> <NA> {} <NA> <NA>\n"
    folder = write_files(tmp_path / "references")
    turns = [("a", 0, "A"), ("a", 2, "B"), ("b", 0, "A")]
    (folder / "all.rttm").write_text("".join(line.format(*turn) for turn in turns))
    summary = run(home, folder, predictions=write_files(tmp_path / "theirs", a=TALK)).summary
    assert summary["timeline"]["der"] == pytest.approx(1 / 3)
    assert summary["timeline"]["cer"] is None


def test_each_segment_is_given_its_own_edits(home, tmp_path):
    theirs = write_files(tmp_path / "theirs", a=[segment("x", 0, 4, "今天天汽很好是的吧啊")])
    result = run(home, write_files(tmp_path / "ours", a=TALK), predictions=theirs)
    found = [(row.prediction, row.errors) for row in result.evaluation.text_errors]
    assert found == [("今天天汽很好", 1), ("是的吧啊", 2)]


turns = st.lists(
    st.builds(
        lambda start, length, speaker: Turn(start, start + length, speaker),
        *(st.integers(0, 30), st.integers(1, 12), st.sampled_from("abc")),
    ),
    max_size=6,
)


@settings(derandomize=True, deadline=None, max_examples=100)
@given(turns, turns, st.integers(0, 2))
def test_der_equals_a_count_by_the_millisecond(reference, prediction, collar):
    edges = [edge for turn in reference for edge in (turn.start_time, turn.end_time)]
    moments = [
        [{t.speaker_id for t in side if t.start_time <= ms < t.end_time} for side in sides]
        for sides in [(reference, prediction)]
        for ms in range(50)
        if not any(edge - collar <= ms < edge + collar for edge in edges)
    ]
    fewest = min(
        sum(
            max(len(ours), len(theirs)) - len(ours & {names["abc".index(s)] for s in theirs})
            for ours, theirs in moments
        )
        for names in permutations("abc")
    )
    expected = (fewest / 1000, sum(len(ours) for ours, _ in moments) / 1000)
    assert diarization_errors(reference, prediction, collar, ()) == expected
