from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sa_pipeline.languages.text import bare, language_by_script, text_of
from sa_pipeline.models.whisper import Token, before_loop
from sa_pipeline.schema.speech import Turn, Word
from sa_pipeline.speech.activity import Span
from sa_pipeline.speech.punctuation import with_words
from sa_pipeline.speech.words import distribute, without_loops, words_from
from sa_pipeline.stages.timelines.sentences import MAX_SEGMENT_MS, Phrase, sentences
from sa_pipeline_tests.speech.fakes import activity_of


def tokens(script, step=200):
    """Tokens are divided by `/`; `|` after one is a timestamp."""
    return [
        Token(text.rstrip("|"), index * step, (index + 1) * step, 0.9, text.endswith("|"))
        for index, text in enumerate(script.split("/"))
    ]


def written(script, language, speech=((0, 9000),)):
    turn = Turn(0, 9000, language=language)
    return with_words(turn, words_from(tokens(script)), activity_of(9000, speech))


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("這/個/問題/,/很/難", "这个问题，很难。"),
        ("他/看/著/著/名/的/畫", "他看着著名的画。"),
        ("你/去/嗎|", "你去吗？"),
        ("没/什么", "没什么。"),
        ("酒店/有/什么", "酒店有什么？"),
        ("我/什么/都/没/说/呢", "我什么都没说呢。"),
        ("好/的/ 我们/走/!", "好的，我们走！"),
        ("今天|/下雨/,", "今天，下雨。"),
        ("涨/了/3/./5/%", "涨了3.5%。"),
        ("用/ i/Phone/ Pro/ 拍", "用iPhone Pro拍。"),
    ],
)
def test_chinese_is_simplified_and_punctuated(script, expected):
    assert written(script, "zh").text == expected


def test_a_pause_in_chinese_becomes_a_comma():
    assert written("一/二/三/四/五/六/七/八", "zh", [(0, 640), (1100, 1600)]).text.count("，") == 1


def test_english_words_keep_their_spaces_and_marks():
    words = written(" I/'m/ Co/aches/,/ “/really/”/.|", "en").words
    assert [word.text for word in words] == ["I'm", " Coaches,", " “really”."]


@settings(derandomize=True, deadline=None)
@given(
    st.lists(
        st.sampled_from([*"好吗,.。 “”-3a", " the", " 我", "好|", "", " ,", "\n"]), min_size=1
    ),
    st.sampled_from(["zh", "en"]),
)
def test_words_join_into_the_text_and_lose_no_letter(pieces, language):
    turn = written("/".join(pieces), language, [(0, 500), (900, 9000)])
    assert text_of(turn.words) == turn.text == turn.text.strip()
    assert bare(turn.text) == bare("".join(pieces))


@pytest.mark.parametrize(
    ("text", "language"),
    [("打开 WiFi 吧", "zh"), ("今日は晴れです", "ja"), ("He said 好 twice", None), ("", None)],
)
def test_a_script_can_tell_the_language(text, language):
    assert language_by_script(text) == language


def test_loops_are_cut_and_real_repeats_stay():
    script = "/".join([" so", *[" thank", " you"] * 6])
    assert text_of(without_loops(words_from(tokens(script, step=20)))) == " so thank you"
    assert len(without_loops(words_from(tokens(script, step=250)))) == 13
    assert before_loop([1, 2, *[3, 4, 5] * 9, 3]) == [1, 2, 3, 4, 5]
    assert before_loop([1, 2, 3, 1, 2, 4]) == [1, 2, 3, 1, 2, 4]


def test_a_word_that_absorbed_a_pause_goes_to_the_speech_after_it():
    words = [Word("a", 0, 900), Word("b", 900, 1600), Word("c", 1600, 2000)]
    assert distribute(words, [Span(0, 1000), Span(1400, 2100)]) == [words[:1], words[1:]]


@settings(derandomize=True, deadline=None)
@given(
    st.lists(
        st.tuples(
            st.sampled_from([0, 96, 200, 500, 2000]),
            st.integers(130, 28_000),
            st.integers(0, 1),
            st.sampled_from([" on", " and,", " end.", None]),
        ),
        min_size=1,
        max_size=12,
    )
)
def test_sentences_hold_every_word_once_in_one_voice(plan):
    phrases, time = [], 0
    for pause, length, speaker, text in plan:
        span = Span(time + pause, time + pause + length)
        words = (Word(f" s{speaker}{text}", *span, 0.9),) if text else ()
        phrases.append(Phrase(span, speaker, words, "en"))
        time = span.end
    turns = sentences(phrases, [], activity_of(time + 100, [phrase.span for phrase in phrases]))
    assert [(w.start_time, w.end_time) for turn in turns for w in turn.words] == [
        phrase.span for phrase in phrases if phrase.words
    ]
    assert all(left.end_time <= right.start_time for left, right in pairwise(turns))
    for turn in turns:
        assert 0 <= turn.start_time < turn.end_time <= turn.start_time + MAX_SEGMENT_MS
        for word in turn.words:
            assert turn.start_time <= word.start_time <= word.end_time <= turn.end_time
            assert word.text.split()[0] == f"s{turn.speaker_id}"
