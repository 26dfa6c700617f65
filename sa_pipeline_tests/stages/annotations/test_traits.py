from dataclasses import replace

import pytest

from sa_pipeline.languages.spoken import count_hesitations
from sa_pipeline.schema.priors import Acoustics
from sa_pipeline.schema.traits import TRAITS
from sa_pipeline.stages.annotations.traits import compose_traits
from sa_pipeline_tests.states import state

RELATIVE = ("effort", "relative_pitch", "relative_speed", "relative_loudness")


def last_of(states):
    return compose_traits(states)[states[-1].segment_id]


def among_usual(others=4, **measured):
    usual = {"spectral_tilt_db": -18.0}
    return last_of([*(state(i, **usual) for i in range(others)), state(others, **usual | measured)])


@pytest.mark.parametrize(
    ("measured", "expected"),
    [
        ({"pitch_hz": 225.0, "energy_db": -21.0, "syllables_per_second": 4.9}, {}),
        ({"pitch_hz": 260.0}, {"relative_pitch": "higher"}),
        ({"pitch_hz": 170.0}, {"relative_pitch": "lower"}),
        ({"energy_db": -14.0}, {"relative_loudness": "louder"}),
        ({"energy_db": -30.0}, {"relative_loudness": "softer"}),
        ({"syllables_per_second": 3.0}, {"relative_speed": "slower"}),
        ({"syllables_per_second": 5.6}, {"relative_speed": "faster"}),
        (
            {"pitch_hz": 260.0, "energy_db": -16.0, "spectral_tilt_db": -14.0},
            {"effort": "raised", "relative_pitch": "higher", "relative_loudness": "louder"},
        ),
        (
            {"pitch_hz": 260.0, "spectral_tilt_db": -9.0},
            {"effort": "raised", "relative_pitch": "higher"},
        ),
    ],
)
def test_a_clip_is_set_against_its_speakers_other_clips(measured, expected):
    found = among_usual(**measured)
    assert {name: found[name] for name in RELATIVE} == dict.fromkeys(RELATIVE, "usual") | expected


@pytest.mark.parametrize(
    "given", [{"others": 2}, {"speaker": "B"}, {"overlap_ratio": 0.3}, {"ms": 800}]
)
def test_without_a_sound_comparison_nothing_is_usual_or_unusual(given):
    found = among_usual(pitch_hz=300.0, **given)
    assert [found[name] for name in RELATIVE] == [None] * len(RELATIVE)


def test_a_speaker_with_two_manners_is_unusual_in_neither():
    states = [state(i, pitch_hz=(150.0, 300.0)[i % 2]) for i in range(8)]
    assert {each["relative_pitch"] for each in compose_traits(states).values()} == {"usual"}


@pytest.mark.parametrize(
    ("acoustics", "expected"),
    [
        (Acoustics(), None),
        (Acoustics(dnsmos_ovrl=1.5), "poor"),
        (Acoustics(dnsmos_ovrl=2.2, snr_db=30), "fair"),
        (Acoustics(dnsmos_ovrl=2.2, snr_db=5), "poor"),
        (Acoustics(dnsmos_ovrl=2.2, clipping_ratio=0.02), "poor"),
        (Acoustics(dnsmos_ovrl=3.2), "good"),
    ],
)
def test_a_middling_score_is_poor_only_with_a_cause(acoustics, expected):
    each = state(0)
    found = last_of([replace(each, prior=replace(each.prior, acoustics=acoustics))])
    assert found["quality"] == expected
    assert list(found) == list(TRAITS)


@pytest.mark.parametrize(
    ("text", "count"),
    [
        ("Uh, the amount is $135.", 1),
        ("so uh i i think um it's fine", 3),
        ("I was, I was going there.", 1),
        ("Can you can you send it?", 1),
        ("Wh- what is th-the rate?", 2),
        ("Er, we were at the- in town.", 2),
        ("呃，马上了吗？", 1),
        ("不同的culture之间，嗯，一些，一些思想的碰撞。", 2),
        ("能不能听他他他他说完", 1),
        ("那那我要是谈一下", 1),
        ("我们……我们明天再说，就是就是这样。", 2),
        *(
            (fluent, 0)
            for fluent in (
                "Uh-huh. Uh huh, that is very very good. Bye bye.",
                "I know, I know. He had had it in the ER, so re-read the pre- and post-test.",
                "Thank you, you too. No no no. The theme is an answer.",
                "嗯，所以你还在找工作。谢谢你，你看看这个。",
                "给我，我来一个一个地数，非常非常多的金额，可以了可以了。",
                "嗯嗯嗯。好的，嗯，对。",
            )
        ),
    ],
)
def test_hesitations_are_counted_and_fluent_repeats_are_not(text, count):
    assert count_hesitations(text, "en") == count_hesitations(text, "zh") == count


def test_hesitation_is_unknown_in_another_language_and_in_a_doubtful_text():
    assert count_hesitations("Er kommt um acht.", "de") is None
    each = state(0, text="Um, I I think so.")
    unsure = replace(each, transcript=replace(each.transcript, text_confidence=0.1))
    assert [last_of([one])["hesitation"] for one in (each, unsure)] == ["marked", None]
