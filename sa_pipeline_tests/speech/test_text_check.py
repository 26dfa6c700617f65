"""Any text, timed by what was heard and then checked against the speech."""

from itertools import accumulate

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sa_pipeline.languages.text import text_of
from sa_pipeline.schema.speech import Word
from sa_pipeline.speech.activity import Span
from sa_pipeline.speech.text_check import check
from sa_pipeline.speech.text_fitting import best_line, fitted, split_words

WORD_MS = 280
ENGLISH = "I lost my debit card on the train, so can you send me a new one?"
CHINESE = "该楼盘的人气有了明显的增加，销量也翻了一番。"


def heard(text, probability=0.95):
    """Evenly spoken. XX stands for a word that was said, but not written down."""
    words = [
        Word(word, index * WORD_MS, (index + 1) * WORD_MS, probability)
        for index, word in enumerate(split_words(text))
    ]
    return [word for word in words if word.text.strip() != "XX"], [Span(0, words[-1].end_time)]


def findings(text, said, language="en", probability=0.95, **options):
    words, speech = heard(said, probability)
    return check(fitted(text, words, speech, language, **options), speech)


@pytest.mark.parametrize(
    ("text", "said", "language"),
    [
        (ENGLISH.upper(), ENGLISH, "en"),
        (ENGLISH, ENGLISH.replace("debit card", "Debbie cart"), "en"),
        ("call five five five oh one two three", "Call 5 5 5 0 1 2 3", "en"),
        ("It costs 250 dollars", "it costs two hundred and fifty dollars", "en"),
        ("該樓盤的人氣有了明顯的增加，銷量也翻了一番。", CHINESE, "zh"),
        (CHINESE, "改楼盘地人汽有了名显的曾加，消量也反了一帆。", "zh"),
        ("该楼盘，" + CHINESE, "XX XX XX " + CHINESE, "zh"),
        ("该楼盘，" + CHINESE, "该楼盘 XX XX XX " + CHINESE[3:], "zh"),
        (ENGLISH.replace("so can", "so can so can"), ENGLISH.replace("so", "XX XX so"), "en"),
    ],
)
def test_a_right_text_passes_however_it_is_spelt_or_was_misheard(text, said, language):
    assert not any(findings(text, said, language))


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (CHINESE, "XX XX XX " + CHINESE),
        (CHINESE, "该楼盘，" + CHINESE),
        ("I lost my card.", ENGLISH),
        ("", ENGLISH),
    ],
)
def test_speech_that_no_word_covers_is_found(text, said):
    assert findings(text, said).uncovered_ms >= 500


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("The quarterly figures for a new kind of timber remain on the secret list.", ENGLISH),
        ("我的借记卡丢在火车上了，能给我寄一张新的吗？", ENGLISH),
        ("昨天晚上的比赛因为下雨推迟了两个多小时。", CHINESE),
        (ENGLISH + " Thank you so much for your help.", ENGLISH),
        ("Goodbye.", "Yes please."),
    ],
)
def test_words_that_no_speech_supports_are_found(text, said):
    assert findings(text, said).unsupported_share > 0.2


@pytest.mark.parametrize(("probability", "is_supported"), [(0.5, True), (0.95, False)])
def test_a_person_outranks_all_but_sure_words(probability, is_supported):
    typed = "昨天晚上的比赛因为下雨推迟了两个多小时。"
    found = findings(typed, CHINESE, "zh", probability, is_trusted=True)
    assert (found.unsupported_share == 0) == is_supported


def test_an_added_word_leaves_the_others_their_times():
    words, speech = heard("我们 XX 明天见")
    timed = fitted("我们嗯明天见", words, speech, "zh")
    assert [word.start_time // WORD_MS for word in timed] == list(range(6))


def test_the_line_that_was_said_is_chosen():
    words, _ = heard(ENGLISH)
    assert best_line(f"我的借记卡丢了。\n{ENGLISH}", words) == ENGLISH
    wrapped = ENGLISH.replace(", ", ",\n")
    assert best_line(wrapped, words) == wrapped


@settings(derandomize=True, deadline=None)
@given(*[st.text("ab 好的，“”\"'-1.٣é\nหॐ", max_size=20)] * 2)
def test_fitted_words_join_into_the_text_in_time_order(text, said):
    words, speech = heard(f"a {said}")
    timed = fitted(text, words, speech, "zh")
    assert text_of(timed) == text or not any(map(str.isalnum, text))
    times = [time for word in timed for time in (word.start_time, word.end_time)]
    assert times == sorted(times) and all(0 <= time <= speech[0].end for time in times)


def test_stressed_english_words_are_not_speech_without_words():
    text = "Nay, it quickly appeared that it had spread beyond all hopes of abatement."
    lengths = [300, 380, 300, 500, 310, 140, 360, 240, 350, 440, 520, 280, 380]
    edges = list(accumulate(lengths, initial=0))
    words = [Word(*each) for each in zip(split_words(text), edges, edges[1:], strict=False)]
    assert not any(check(words, [Span(100, edges[-1] + 100)]))
