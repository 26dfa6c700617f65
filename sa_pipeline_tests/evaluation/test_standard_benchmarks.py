"""Small benchmarks in the layouts that AliMeeting, AISHELL-4 and NIST's tools use."""

import numpy as np
import pytest
import soundfile

from sa_pipeline.errors import UsageError
from sa_pipeline.evaluation.clip_text import Segment
from sa_pipeline.evaluation.exported import score_export
from sa_pipeline.evaluation.folders import read_folder
from sa_pipeline.schema.speech import Turn
from sa_pipeline_tests import fakes
from sa_pipeline_tests.evaluation.benchmarks import run, segment, write_files


def write(path, text, encoding="utf-8"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding)
    return path


def textgrid(tiers):
    """Its tiers end before their intervals do, as in two files of AISHELL-4."""
    lines = ['File type = "ooTextFile"', 'Object class = "TextGrid"', "", "xmin = 0", "xmax = 9"]
    lines += ["tiers? <exists>", f"size = {len(tiers)}", "item []:"]
    for number, (name, intervals) in enumerate(tiers.items(), 1):
        lines += [f"\titem [{number}]:", '\t\tclass = "IntervalTier"', f'\t\tname = "{name}"']
        lines += ["\t\txmin = 0", "\t\txmax = 1", f"\t\tintervals: size = {len(intervals)}"]
        for index, (start, end, text) in enumerate(intervals, 1):
            lines += [f"\t\tintervals [{index}]:", f"\t\t\txmin = {start}", f"\t\t\txmax = {end}"]
            lines.append(f'\t\t\ttext = "{text}"')
    return "\n".join(lines)


def array_recording(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    tone = 0.1 * np.sin(2 * np.pi * 180 * np.arange(32_000) / 16_000)
    soundfile.write(path, np.outer(tone, np.linspace(1, 0.5, 8)), 16_000)


def rttm(name, *turns):
    return "".join(
        f"SPEAKER {name} 1 {s} {e - s} <NA> <NA> {who} <NA> <NA>\n" for who, s, e in turns
    )


def ali_meeting(folder, encoding="utf-8"):
    far, near = folder / "Eval_Ali_far", folder / "Eval_Ali_near"
    first, second = [(0, 0.9, "你好。")], [(1, 1.9, "你好呀")]
    tiers = {"N_SPK8013": first, "N_SPK8014": second}
    write(far / "textgrid_dir/R8001_M8004.TextGrid", textgrid(tiers), encoding)
    write(near / "textgrid_dir/R8001_M8004_N_SPK8013.TextGrid", textgrid({"c1": first}), encoding)
    array_recording(far / "audio_dir/R8001_M8004_MS801.wav")
    fakes.write_tone(near / "audio_dir/R8001_M8004_N_SPK8013.wav")
    return folder


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "gbk"])
def test_alimeeting_pairs_far_and_near_audio_with_their_own_textgrids(tmp_path, encoding):
    benchmark = read_folder(ali_meeting(tmp_path, encoding), None, [], True)
    far, near = benchmark.items
    assert far.turns == [
        Turn(0, 900, "N_SPK8013", "你好。"),
        Turn(1000, 1900, "N_SPK8014", "你好呀"),
    ]
    assert near.turns == [Turn(0, 900, "c1", "你好。")]
    assert far.slices == {"language": "zh", "source": "Eval_Ali_far"}
    assert benchmark.notes == ()


def test_the_pipeline_is_scored_on_eight_channels(home, tmp_path):
    settings = (*fakes.ASSIGNMENTS, "timeline.options.text=你好")
    summary = run(home, ali_meeting(tmp_path / "Eval_Ali"), *settings, split="Eval_Ali_far").summary
    assert summary["failures"] == []
    assert (summary["timeline"]["cpcer"], summary["timeline"]["der"]) == (pytest.approx(1 / 5), 0)


@pytest.mark.parametrize("name", ["R8001_M8004", "R8001_M8004_MS801"])
@pytest.mark.parametrize("has_audio", [True, False])
def test_predictions_may_be_named_for_the_meeting_or_its_audio(home, tmp_path, name, has_audio):
    far = ali_meeting(tmp_path) / "Eval_Ali_far"
    theirs = write(tmp_path / f"theirs/{name}.rttm", rttm(name, ("a", 0, 0.9), ("b", 1, 1.9)))
    summary = run(
        home, far if has_audio else far / "textgrid_dir", predictions=theirs.parent
    ).summary
    assert summary["timeline"]["der"] == 0


def test_a_reference_does_not_serve_another_recording_whose_name_begins_alike(tmp_path):
    write(tmp_path / "talk.TextGrid", textgrid({"a": [(0, 1, "hi")]}))
    fakes.write_tone(tmp_path / "talk_2.wav")
    with pytest.raises(UsageError, match="holds no reference"):
        read_folder(tmp_path, None, [], True)


def test_aishell_4_is_scored_on_its_textgrids_without_their_tags(home, tmp_path):
    test, name = tmp_path / "test", "L_R003S01C02"
    tiers = {
        "001-M": [(0, 2, "<sil>今天&嗯&开会<->。"), (2, 3, ""), (3, 5, "<%>"), (5, 6, "<$> ")],
        "002-F": [(0, 6, " "), (6, 8, "好`的<#>，<_>")],
    }
    write(test / f"TextGrid/{name}.TextGrid", textgrid(tiers))
    write(test / f"TextGrid/{name}.rttm", rttm(name, ("001-M", 0, 2), ("002-F", 6, 8)))
    array_recording(test / f"wav/{name}.flac")
    heard = [segment("x", 0, 2, "今天嗯开会"), segment("y", 6, 8, "好吧")]
    summary = run(home, test, predictions=write_files(tmp_path / "out", **{name: heard})).summary
    assert (summary["timeline"]["cer"], summary["timeline"]["der"]) == (pytest.approx(1 / 7), 0)
    assert summary["notes"] == []


STM = """\
;; CATEGORY "0" "" ""
;; LABEL "O" "Overall" "All"
one A inter_segment_gap 0 1 <o,,unknown>
one A ann 1 3 <o,f0,female> good morning
one A excluded_region 4 8 <o,,unknown> IGNORE_TIME_SEGMENT_IN_SCORING
two 1 bob 0.5 2.5 see you soon
"""


@pytest.mark.parametrize("has_rttms", [False, True])
def test_one_stm_serves_many_recordings_and_its_ignored_time_is_not_scored(
    home, tmp_path, has_rttms
):
    folder = write(tmp_path / "bench/all.stm", STM).parent
    for name in ("one", "two") if has_rttms else ():
        fakes.write_tone(folder / f"{name}.wav")
        write(folder / f"{name}.rttm", rttm(name, ("z", 0, 9)))
    lines = ["one 1 x 1 3 good morning", "one 1 y 5 7 buy our soap", "two 1 x 0.5 2.5 see you son"]
    summary = run(home, folder, predictions=write(tmp_path / "hyp.stm", "\n".join(lines))).summary
    rates = [summary["timeline"][name] for name in ("wer", "der", "speaker_count_error")]
    assert rates == [pytest.approx(1 / 5), 0, 0]


def test_a_uem_limits_what_is_scored(home, tmp_path):
    folder = write(tmp_path / "bench/m.rttm", rttm("m", ("a", 0, 4), ("b", 10, 12))).parent
    write(folder / "uems/all.uem", "m 1 0 2\nm 1 3 6\nother 1 0 9\n")
    theirs = write(tmp_path / "m.rttm", rttm("m", ("x", 0, 2), ("y", 7, 9)))
    summary = run(home, folder, "evaluation.der_collar_s=0", predictions=theirs).summary
    assert summary["timeline"]["der"] == pytest.approx(1 / 3)
    assert summary["timeline"]["speaker_count_error"] == 0


def test_clips_in_ignored_time_do_not_count_against_the_export(tmp_path):
    stm = "a 1 ann 0 2 hello there\na 1 - 2 9 ignore_time_segment_in_scoring"
    folder = write(tmp_path / "bench/a.stm", stm).parent
    (item,) = read_folder(folder, None, [], False).items
    clips = [Segment(0, 3000, "hello there and", True), Segment(4000, 8000, "buy soap", True)]
    assert [(c.end_time, c.errors) for c in score_export("id", item, clips).clips] == [(3000, 0)]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.TextGrid", "", "not a whole TextGrid"),
        ("a.TextGrid", textgrid({"a": [(0, 1, "hi")]})[:-15], "not a whole TextGrid"),
        ("a.TextGrid", textgrid({"a": [(2, 1, "hi")]}), "interval 1: it ends at 1000 ms"),
        ("a.TextGrid", textgrid({"phones": [(0, 1, "h")]}), "tier 'phones'"),
        ("a.stm", "a 1 ann 0", "line 1: expected"),
        ("a.stm", ";;\na ann 0 1 hello there", "line 2: the end is 'hello'"),
        ("a.stm", "b 1 ann 0 1 hello", "of the recording 'b'"),
    ],
)
def test_a_wrong_reference_is_named(tmp_path, name, text, message):
    fakes.write_tone(tmp_path / "a.wav")
    write(tmp_path / name, text)
    with pytest.raises(UsageError, match=message):
        read_folder(tmp_path, None, [], True)
