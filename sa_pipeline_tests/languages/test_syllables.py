import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sa_pipeline.languages.spoken import count_syllables


@pytest.mark.parametrize(
    ("text", "language", "count"),
    [
        ("明天的会议，改到下午了。", "zh", 10),
        ("2024年", "zh", 5),
        ("１２０个", "zh", 5),
        ("涨了35%", "zh", 8),
        ("遇到紧急的情况就请你马上拨打110", "zh", 17),
        ("3.14", "zh", 4),
        ("13800138000", "zh", 11),
        ("在这儿等女儿", "zh", 5),
        ("用GPT写email", "zh", 7),
        ("[音乐]你好<笑声>", "zh", 2),
        ("The whole table cared, and wanted little.", "en", 10),
        ("I didn’t see the radio", "en", 8),
        ("in 1984", "en", 6),
        ("the 21st", "en", 4),
        ("$1,000,000", "en", 5),
        ("2.5%", "en", 5),
        ("WE ARE ALL IN", "en", 4),
        ("the BBC said 你好", "en", 7),
    ],
)
def test_counts_what_is_spoken(text, language, count):
    assert count_syllables(text, language) == count


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("", "zh"),
        ("……", "zh"),
        ("Guten Tag", "de"),
        ("hello", None),
        ("say привет", "en"),
        ("room 101", "en"),
    ],
)
def test_does_not_guess(text, language):
    assert count_syllables(text, language) is None


@settings(derandomize=True, deadline=None)
@given(st.text() | st.text("0123456789,.% st年", max_size=60), st.sampled_from(["zh", "en"]))
def test_any_text_gives_a_positive_count_or_none(text, language):
    count = count_syllables(text, language)
    assert count is None or count > 0
