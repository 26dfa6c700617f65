from dataclasses import replace

import pytest

from sa_pipeline.config.wording import load_wording
from sa_pipeline.schema.priors import Pause, SoundEvent
from sa_pipeline.schema.speech import Word
from sa_pipeline.stages.annotations.paralanguage import tag_paralanguage
from sa_pipeline_tests.states import state

WORDS = (
    Word("We", 500, 800),
    Word(" met", 800, 1200),
    Word(" them", 1200, 1500),
    Word(" at", 3000, 3300),
    Word(" noon.", 3300, 3700),
)
TEXT = "We met them at noon."


def tagged(*events, stated=("laugh",), words=WORDS, text=TEXT, pauses=()):
    each = state(0, text=text, events=events, pauses=pauses)
    each = replace(each, transcript=replace(each.transcript, words=words))
    return tag_paralanguage(each, stated, load_wording("en"))


def laugh(start, end, score=0.9):
    return SoundEvent("vocal", "laugh", start, end, score)


@pytest.mark.parametrize(
    ("span", "expected"),
    [
        ((0, 600), "<laugh>We met them at noon."),
        ((1250, 3250), "We met them<laugh> at noon."),
        ((3500, 4000), "We met them at noon.<laugh>"),
        ((0, 3500), TEXT),
        ((0, 4000), TEXT),
    ],
)
def test_a_tag_needs_one_place_among_the_words(span, expected):
    assert tagged(laugh(*span)) == expected


def test_an_event_over_the_whole_of_a_short_clip_has_no_place():
    assert tagged(laugh(0, 4000), words=WORDS[:2], text="We met") == "We met"


def test_a_word_stretched_over_a_long_laugh_does_not_hide_its_place():
    words = (*WORDS[:2], Word(" them", 1200, 3000), *WORDS[3:])
    assert tagged(laugh(1500, 3000), words=words) == "We met them<laugh> at noon."


def test_an_event_that_no_detector_timed_gets_no_tag():
    assert tagged(SoundEvent("vocal", "unidentified", 1600, 2900, 0)) == TEXT


def test_a_faint_detection_is_tagged_only_where_it_is_the_best():
    faint = laugh(0, 400, 0.16)
    assert tagged(faint, laugh(1600, 2900)) == "We met them<laugh> at noon."
    assert tagged(faint, laugh(1600, 2900, 0.15)) == "<laugh>We met them at noon."


def test_a_clip_without_words_is_its_tags():
    cough = SoundEvent("vocal", "cough", 0, 300, 0.9)
    found = tagged(laugh(500, 4000), cough, stated=("laugh", "cough"), words=(), text="")
    assert found == "<cough><laugh>"


def test_no_tag_stands_among_words_that_the_audio_contradicts():
    pauses = (Pause(1500, 3000),)
    assert tagged(pauses=pauses) == "We met them<pause> at noon."
    guessed = tuple(replace(word, probability=0.0) for word in WORDS)
    assert tagged(laugh(0, 400), pauses=pauses, words=guessed) == TEXT
