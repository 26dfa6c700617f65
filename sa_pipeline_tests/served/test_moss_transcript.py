import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sa_pipeline.stages.timelines.moss.transcript import Line, read_transcript, untimed_text

HI, BYE = Line(480, 1660, "S01", "Hi"), Line(2000, 4000, "S02", "Bye")


@pytest.mark.parametrize(
    ("text", "lines"),
    [
        ("[0.48][S01]Hi[1.66][2.0][S02]Bye[4]", [HI, BYE]),
        (" [0.48] [S01] Hi [1.66]\n[2.][ S2 ]\nBye\n[4] \n", [HI, BYE]),
        ("Sure, here: [0.48][S01]Hi[1.66]", [HI]),
        ("[0][S01][0.4][0.48][S01]Hi[1.66]", [HI]),
        ("[2][S02]Bye[4][0.48][S01]Hi[1.66]", [BYE, HI]),
        ("[0.48][S01]Hi[1.66][1][S02]Oh[1.2]", [HI, Line(1000, 1200, "S02", "Oh")]),
        ("[1][S01]第[2024]年[3]", [Line(1000, 3000, "S01", "第[2024]年")]),
        ("[1][S01]in [2024][3]", [Line(1000, 3000, "S01", "in [2024]")]),
        ("[0][S01]see [7][1.5][2][S02]Bye[4]", [Line(0, 1500, "S01", "see [7]"), BYE]),
        ("[1][S01]Well [laughs] no[3]", [Line(1000, 3000, "S01", "Well [laughs] no")]),
        ("[0.00]a[2.00][2.00]b[3.88]", [Line(0, 2000, None, "a"), Line(2000, 3880, None, "b")]),
        ("[0.48][S01]Hi[1.66][2]Bye[4]", [HI, Line(2000, 4000, None, "Bye")]),
        ("[0]a[0.4][0.48][S01]Hi[1.66]", [Line(0, 400, None, "a"), HI]),
        ("[0.48][S01]Hi[1.66][2.", [HI]),
        ("[0.48][S01]Hi[1.66][2.0][S0", [HI]),
        ("", []),
    ],
)
def test_whole_segments_are_read(text, lines):
    reading = read_transcript(text)
    assert (list(reading.lines), reading.is_damaged) == (lines, False)


@pytest.mark.parametrize(
    ("text", "lines"),
    [
        ("[0.48][S01]Hi[1.66][2][S02]By", [HI]),
        ("[0.48][S01]Hi[1.66][2][S02]Bye[4.", [HI]),
        ("[9][S01]backwards[3][2][S02]Bye[4]", [BYE]),
        ("[0][S01]never closed[2][S02]Bye[4]", [BYE]),
        ("[S01]Hi[S02]Bye", []),
        ("[S01]Hi", []),
    ],
)
def test_a_broken_segment_costs_only_itself(text, lines):
    reading = read_transcript(text)
    assert (list(reading.lines), reading.is_damaged) == (lines, True)


def test_an_end_is_never_taken_from_the_next_start():
    assert read_transcript("[0.48][S01]Hi[1.66][2.0]").lines == (HI,)


def test_untimed_text_is_usable_for_one_speaker_only():
    assert untimed_text("[S01]Hi [S01]again") == "Hi again"
    assert untimed_text("Hi") == "Hi"
    assert untimed_text("[S01]Hi[S02]Bye") is None
    assert untimed_text("[0][S01]Hi") is None


_LINES = st.builds(
    lambda start, length, speaker, text: Line(start * 10, (start + length) * 10, speaker, text),
    st.integers(0, 60_000),
    st.integers(1, 3000),
    st.sampled_from(["S01", "S02", "S13"]),
    st.text("ab好，.7", min_size=1, max_size=8),
)


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.lists(_LINES, max_size=4))
def test_a_reply_cut_anywhere_gives_its_whole_segments_and_no_other(lines):
    parts = [f"[{x.start / 1000}][{x.speaker}]{x.text}[{x.end / 1000}]" for x in lines]
    text = "".join(parts)
    for cut in range(len(text) + 1):
        whole = sum(len("".join(parts[: n + 1])) <= cut for n in range(len(parts)))
        assert list(read_transcript(text[:cut]).lines) == lines[:whole]
