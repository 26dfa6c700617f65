import copy

import pytest

from sa_pipeline.config import settings, wording
from sa_pipeline.config.files import read_config
from sa_pipeline.config.prose import classes_named
from sa_pipeline.config.templates import fill
from sa_pipeline.config.wording import class_words, emotion_words
from sa_pipeline.errors import UsageError
from sa_pipeline.schema.fields import FIELDS


def test_words_for_classes():
    assert class_words("gender", ["female"], "zh") == "女声"
    assert class_words("background_sound", [], "zh") == "无"
    assert class_words("paralinguistic", [], "en") == "none"
    sounds = ["music", "water", "noise"]
    assert class_words("background_sound", sounds, "en") == "music, water and noise"
    assert emotion_words("neutral", "medium", "zh") == "平静（中等）"
    assert emotion_words("sad", None, "en") == "sad"


@pytest.mark.parametrize("language", ["zh", "en"])
@pytest.mark.parametrize("field", ["gender", "age", "pitch", "speed"])
def test_a_class_reads_back_from_its_words_and_its_name(field, language):
    for name in FIELDS[field].classes:
        assert classes_named(field, class_words(field, [name], language)) == (name,)
        assert classes_named(field, name.upper()) == (name,)


@pytest.mark.parametrize(
    ("field", "text", "named"),
    [
        ("gender", "A female voice.", "female"),
        ("gender", "human", ""),
        ("gender", "不带口音的男性", "male"),
        ("gender", "无法判断男女", ""),
        ("age", "青少年", "teen"),
        ("age", "中老年", "middle_aged elderly"),
        ("age", "a young child", "child"),
        ("age", "a 30-year-old", ""),
        ("age", "Middle Aged", "middle_aged"),
        ("pitch", "音高偏低，句末升高", "low"),
        ("pitch", "句末偏高", ""),
        ("pitch", "音高", ""),
        ("pitch", "音高不高", ""),
        ("pitch", "音调不高不低", "medium"),
        ("pitch", "音调非常高", "very_high"),
        ("pitch", "音高中等，起伏较低，音量高", "medium"),
        ("pitch", "Very high-pitched", "very_high"),
        ("pitch", "low, rises to a high note", "low"),
        ("pitch", "medium but high at the end", "medium"),
        ("pitch", "high pitch with low energy", "high"),
        ("pitch", "slow", ""),
        ("speed", "语速不快", ""),
        ("speed", "语速不是很快，而是偏慢", "slow"),
        ("speed", "语速不太快", ""),
        ("speed", "语速不紧不慢", "medium"),
        ("speed", "语速偏慢，后半句加快", "slow"),
        ("speed", "时快时慢", ""),
        ("speed", "not fast", ""),
        ("speed", "isn’t particularly slow", ""),
        ("speed", "not fast but slow", "slow"),
        ("speed", "neither fast nor slow", "medium"),
        ("speed", "breakfast", ""),
    ],
)
def test_reading_free_prose(field, text, named):
    assert classes_named(field, text) == tuple(named.split())


def test_a_template_takes_the_first_known_choice_and_never_reads_its_slots():
    template = "x[ {a} {b}| {a}][ {c}]"
    assert fill(template, a="[{b}|]", b=None) == "x [{b}|]"
    assert fill(template, a="1", b="2", c="3") == "x 1 2 3"


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda words: words["classes"]["pitch"].pop("low"), r"classes.pitch: missing \['low'\]"),
        (lambda words: words["caption"].update(opening="{who}"), "caption.opening.*unknown slots"),
        (lambda words: words["caption"].update(scene="[{environment}"), "not closed"),
        (lambda words: words["details"].update(extra="x"), "details.extra"),
    ],
)
def test_a_faulty_wording_file_is_refused_by_name(monkeypatch, spoil, message):
    words = copy.deepcopy(read_config("wording/en.yaml"))
    spoil(words)
    monkeypatch.setattr(settings, "read_config", lambda path: words)
    with pytest.raises(UsageError, match=f"wording/en.yaml.*{message}"):
        wording.load_wording.__wrapped__("en")
