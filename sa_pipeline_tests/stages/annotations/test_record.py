import re
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sa_pipeline.config.wording import load_wording
from sa_pipeline.schema.annotations import MEASURES
from sa_pipeline.schema.fields import FIELDS, OBSERVED_FIELDS
from sa_pipeline.schema.labels import Label, Review
from sa_pipeline.schema.priors import Acoustics, Pause, Prior, SoundEvent, Statistics
from sa_pipeline.schema.speech import Segment, Transcript, Word
from sa_pipeline.schema.state import SegmentState
from sa_pipeline.stages.annotations.caption import compose_caption
from sa_pipeline.stages.annotations.record import compose_annotations
from sa_pipeline.stages.annotations.speakers import speaker_numbers
from sa_pipeline.stages.annotations.style import Style

WOMAN = {
    "gender": "female",
    "age": "young_adult",
    "accent": "mandarin",
    "pitch": "high",
    "speed": "fast",
    "rhythm": "flowing",
    "tone": "emphatic",
    "texture": "bright",
    "pronunciation": "clear",
    "emotion": "happy",
    "paralinguistic": ("laugh",),
    "environment": "small_room",
    "background_sound": ("music", "voices"),
}
languages = st.sampled_from(["zh", "en"])
seeded = settings(derandomize=True, deadline=None, max_examples=300)


def label(classes):
    if classes is None:
        return Label.unknown("none")
    return Label("free {prose}.", (classes,) if isinstance(classes, str) else classes, 0.9, "")


def state(start=0, end=3000, speaker="spk_01", text="Hello.", words=(), pauses=(), **prior):
    segment_id = f"s{start}"
    return SegmentState(
        Segment("r", segment_id, speaker, start, end, "en", "draft", text_confidence=0.1),
        Transcript("r", segment_id, text, "draft", "corrected", tuple(words), 0.9),
        Prior(
            recording_id="r",
            segment_id=segment_id,
            statistics=Statistics(pitch_hz=200.0, pauses=tuple(pauses)),
            **{"acoustics": Acoustics(snr_db=30.0), **prior},
        ),
    )


def reviews(each, classes, disputed=()):
    verdicts = dict.fromkeys(OBSERVED_FIELDS, "accepted") | dict.fromkeys(disputed, "disputed")
    return [
        Review("r", each.segment_id, name, 0, label(classes.get(name)), verdict, None, "", True)
        for name, verdict in verdicts.items()
    ]


def compose(each, classes=WOMAN, disputed=(), language="zh"):
    return compose_annotations([each], reviews(each, classes, disputed), language)[0]


def test_the_caption_in_both_languages():
    assert compose(state()).caption == (
        "一位青年女性用普通话说话，语速偏快，嗓音明亮、音调偏高。"
        "她说得连贯流畅，语调抑扬顿挫，吐字清晰。她听起来开心，其间还有笑声。"
        "录音像是在小房间里，背景里有音乐和其他人的说话声。"
    )
    assert compose(state(), language="en").caption == (
        "A young woman speaks Mandarin quickly in a bright, high-pitched voice. "
        "Her delivery is flowing, with an emphatic tone, and the words are clearly articulated. "
        "She sounds happy, with a laugh along the way. It seems to be recorded in a small room, "
        "and music and other voices can be heard in the background."
    )


def test_the_caption_tells_the_traits_and_not_a_telephones_timbre():
    each = state(text="Um, hello.", acoustics=Acoustics(cutoff_hz=4000, dnsmos_ovrl=1.5))
    classes = {"gender": "male", "texture": "bright"}
    assert [compose(each, classes, language=language).caption for language in ("en", "zh")] == [
        "A male speaker is speaking. He hesitates briefly. "
        "The audio sounds like a telephone call and is of poor quality.",
        "一位男性在说话。他说话略有迟疑。这段录音听起来像电话里的声音，质量较差。",
    ]


def any_label(field):
    name = st.sampled_from(FIELDS[field].classes)
    classes = st.lists(name, unique=True, max_size=3).map(tuple) if FIELDS[field].is_list else name
    intensities = st.sampled_from([None, "weak", "medium", "strong"])
    known = st.builds(lambda c, level: replace(label(c), intensity=level), classes, intensities)
    return known | st.just(label(None))


@seeded
@given(st.fixed_dictionaries({name: any_label(name) for name in OBSERVED_FIELDS}), languages)
def test_any_subset_of_labels_reads_well_and_is_all_said(labels, language):
    wording = load_wording(language)
    caption = compose_caption(Style.of_labels(labels, {}), wording) or ""
    assert not re.search(r"[{}\[\]|]|None|prose|^\W|\s[\s,.]|[,.，。、][,.，。、]|[^.。]$", caption)
    assert not re.search(r"\b[Aa] [aeiou]|\b[Aa]n [^aeiou]|(^|\. )[a-z]", caption)
    for field, each in labels.items():
        for name in each.classes or ():
            assert (wording.classes[field][name].caption or "").lower() in caption.lower()
    if labels["gender"].classes is None:
        assert not re.search(
            r"\b(he|she|his|her|man|woman|boy|girl)\b|(?<!其)[他她]|[男女]", caption, re.I
        )


@pytest.mark.parametrize("field", OBSERVED_FIELDS)
def test_a_disputed_label_keeps_its_value_and_stays_out_of_the_caption(field):
    record = compose(state(), disputed=[field])
    assert getattr(record, field) == "free {prose}."
    assert record.disputed_fields == (field,) and "disputed" in record.flags
    assert record.caption == compose(state(), WOMAN | {field: None}).caption
    assert record.caption != compose(state()).caption


def test_a_record_of_unknowns_has_every_key_and_no_caption():
    record = compose(state(), {})
    assert (record.caption, record.speaker_name, record.flags) == (None, "说话人1", ())
    assert record.classes == record.confidence == dict.fromkeys(OBSERVED_FIELDS)
    known = {"pitch_hz": 200, "snr_db": 30, "overlap_ratio": 0, "text_confidence": 0.9}
    assert record.measures == dict.fromkeys(MEASURES) | known


def test_flags():
    each = state(acoustics=Acoustics(snr_db=5, clipping_ratio=0.01))
    each = replace(
        each,
        segment=replace(each.segment, overlap_ratio=0.3),
        transcript=replace(each.transcript, text_confidence=0.3),
    )
    assert compose(each).flags == ("overlap", "clipped", "music", "noisy", "doubtful_text")


def test_records_are_in_time_order_with_one_name_a_speaker():
    states = [state(9000, 9500, "Ann"), state(5000, 6000, "Bo"), state(0, 4000, "Ann")]
    ages = ["teen", "elderly", "young_adult"]
    rows = [r for s, age in zip(states, ages, strict=True) for r in reviews(s, {"age": age})]
    assert [(r.speaker_id, r.speaker_name) for r in compose_annotations(states, rows, "zh")] == [
        ("Ann", "说话人1_青年"),
        ("Bo", "说话人2_老年"),
        ("Ann", "说话人1_青年"),
    ]
    assert speaker_numbers(["spk_02", "spk_01"]) == {"spk_02": 2, "spk_01": 1}
    assert speaker_numbers(["A_1", "B_1"]) == {"A_1": 1, "B_1": 2}


def test_tags_go_between_words_and_only_for_reviewed_events():
    words = [Word("明天的会议", 0, 1500), Word("改到", 1500, 2200), Word("下午了。", 2200, 3000)]
    events = (SoundEvent("vocal", "laugh", 2900, 3000, 1), SoundEvent("vocal", "cough", 0, 99, 1))
    text = "明天的会议改到下午了。"
    each = state(text=text, words=words, pauses=[Pause(1100, 1700)], sound_events=events)
    assert compose(each).text_and_paralanguage == "明天的会议<停顿>改到下午了。<笑声>"
    disputed = compose(each, disputed=["paralinguistic"], language="en")
    assert disputed.text_and_paralanguage == "明天的会议<pause>改到下午了。"
    for other_words in ((), tuple(words[:2])):
        unaligned = replace(each, transcript=replace(each.transcript, words=other_words))
        assert compose(unaligned).text_and_paralanguage == text


@seeded
@given(
    st.lists(st.text("ab 1.好，{}", max_size=4), max_size=8),
    st.lists(st.integers(0, 4000), max_size=4),
)
def test_without_its_tags_the_text_is_itself(spellings, pause_starts):
    words = [Word(text, 500 * at, 500 * at + 400) for at, text in enumerate(spellings)]
    text = "".join(spellings).strip()
    each = state(text=text, words=words, pauses=[Pause(at, at + 400) for at in pause_starts])
    tagged = compose(each, language="en").text_and_paralanguage
    assert tagged.replace("<pause>", "") == text
    assert not re.search(r"[ab1]<pause>[ab1]|1<pause>\.1|1\.<pause>1", tagged)
