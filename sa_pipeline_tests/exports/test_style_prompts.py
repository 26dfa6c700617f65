import re
from dataclasses import replace
from random import Random

import pytest

from sa_pipeline.config.prompt_wording import PROMPT_FIELDS, prompt_wording
from sa_pipeline.exports.examples import prompted_style
from sa_pipeline.exports.style_prompt import stated, style_prompts
from sa_pipeline.schema.fields import FIELDS, OBSERVED_FIELDS
from sa_pipeline.schema.traits import TRAITS
from sa_pipeline.stages.annotations.style import Style

LANGUAGES = ("zh", "en")
FORMS = 4
UNSAID = {("accent", "other"), ("emotion", "other")}
CLASSES = {name: FIELDS[name].classes for name in OBSERVED_FIELDS} | TRAITS
PLAIN = {
    **{"gender": "female", "age": "adult", "accent": "english", "pitch": "medium"},
    **{"speed": "medium", "rhythm": "flowing", "tone": "even", "texture": "clear"},
    **{"emotion": "neutral", "environment": "dry_room", "background_sound": ()},
    **{"channel": "full", "quality": "good", "loudness": "medium", "effort": "usual"},
}


def plain(**changes):
    return Style({n: (c,) if isinstance(c, str) else c for n, c in (PLAIN | changes).items()})


def random_style(chance):
    classes = {}
    for name in chance.sample(PROMPT_FIELDS, chance.randint(1, len(PROMPT_FIELDS))):
        is_list = name in FIELDS and FIELDS[name].is_list
        classes[name] = tuple(chance.sample(CLASSES[name], chance.randint(0, 2) if is_list else 1))
    return Style(classes, chance.choice([None, "weak", "strong"]))


@pytest.mark.parametrize("language", LANGUAGES)
def test_every_class_has_words_that_no_other_class_of_its_field_has(language):
    words = prompt_wording().of(language).words
    for name in OBSERVED_FIELDS:
        assert set(words[name]) >= {c for c in FIELDS[name].classes if (name, c) not in UNSAID}
    for name in PROMPT_FIELDS:
        phrases = [phrase for each in words[name].values() for phrase in each]
        assert len(phrases) == len(set(phrases))


@pytest.mark.parametrize("language", LANGUAGES)
def test_the_first_prompt_says_all_that_is_stated_and_each_is_well_formed(language):
    chance = Random(0)
    for seed in range(400):
        style = random_style(chance)
        prompts = style_prompts(style, language, FORMS, str(seed))
        for name in stated(style).keys() - {"age"}:
            assert style_prompts(style.without([name]), language, 1, str(seed)) != prompts[:1]
        for text in prompts:
            assert 0 < len(text) <= 700
            assert not re.search(r"[\[\]{}|_]|  | [,.]|[,，。.:：]{2}|^\W|\b[Aa] [aeiou]", text)
            assert language == "en" or not re.search("[a-z ]", text), text


@pytest.mark.parametrize("language", LANGUAGES)
@pytest.mark.parametrize("field", PROMPT_FIELDS)
def test_one_known_label_makes_a_prompt_in_every_form_and_claims_no_other(language, field):
    worded = [name for name in CLASSES[field] if name in prompt_wording().en.words[field]]
    found = [style_prompts(Style({field: (name,)}), language, FORMS, "0") for name in worded]
    for form in range(FORMS):
        assert len({prompts[form] for prompts in found} - {""}) == len(worded)
    if field != "gender":
        gendered = r"\b(he|she|his|her|male|man|woman)\b|[男女她]|(?<!其)他"
        assert not re.search(gendered, str(found).lower())


def test_the_ordinary_is_left_out_of_the_first_prompt_and_of_most_others():
    assert list(stated(plain())) == ["gender", "age", "accent"]
    first, *others = style_prompts(plain(), "en", 100, "0")
    assert not re.search("room|pace|pitch|background", first)
    assert 0 < sum(" room" in text for text in others) < 25


@pytest.mark.parametrize(("language", "word"), [("en", "raised"), ("zh", "嗓门")])
def test_every_prompt_leads_with_the_most_remarkable(language, word):
    for text in style_prompts(plain(effort="raised", pitch="high"), language, 20, "0"):
        assert word in re.split("[,.，。]| and ", text.lower())[0], text


@pytest.mark.parametrize(
    ("trait", "name", "words"),
    [
        ("channel", "telephone", "phone|电话"),
        ("channel", "narrow", "band|频带"),
        ("quality", "poor", "poor|bad|录音质量"),
    ],
)
def test_every_prompt_states_a_degraded_channel(trait, name, words):
    style = plain(emotion="angry", speed="fast", **{trait: name})
    for language in LANGUAGES:
        assert all(re.search(words, text) for text in style_prompts(style, language, 40, "0"))


def test_the_timbre_of_a_telephone_line_is_not_the_speakers():
    assert "texture" in stated(plain(texture="bright"))
    assert "texture" not in stated(plain(texture="bright", channel="telephone"))


def test_a_raised_voice_is_not_also_called_calm_or_loud():
    style = plain(effort="raised", emotion="calm", relative_loudness="louder")
    assert not re.search("calm|low-key|loud", str(style_prompts(style, "en", 60, "0")).lower())
    assert "emotion" in stated(plain(effort="raised", emotion="angry"))


def test_chosen_fields_are_said_whatever_their_class_and_no_others_are():
    style, chosen = plain(emotion="angry", channel="telephone"), ("speed", "gender")
    assert stated(style, chosen) == {"speed": ("medium",), "gender": ("female",)}
    assert not re.search("angry|phone|English", str(style_prompts(style, "en", 20, "0", chosen)))


def test_the_seed_decides_and_more_prompts_change_none():
    style = plain(emotion="happy", speed="fast", pitch="low", paralinguistic="laugh")
    prompts = style_prompts(style, "en", 20, "0")
    assert len(set(prompts)) > 15
    assert 0 < sum("laugh" in text for text in prompts[1:]) < 19
    assert style_prompts(style, "en", 3, "0") == prompts[:3] != style_prompts(style, "en", 3, "1")


def test_nothing_known_makes_no_prompt():
    style = Style({"emotion": ("other",), "paralinguistic": (), "effort": ("usual",)})
    assert style_prompts(style, "en", 3, "0") == []


def test_only_undisputed_classes_and_the_intensity_are_taken_from_a_record(export):
    row = replace(export.rows()[0], traits={"channel": "wide", "effort": None})
    row = replace(row, classes=row.classes | {"emotion": "happy"}, emotion="开心（极弱）")
    classes = {"pitch": ("high",), "emotion": ("happy",), "background_sound": ("water",)}
    assert Style.of(replace(row, disputed_fields=("gender", "environment"))) == Style(
        classes | {"channel": ("wide",)}, "weak"
    )


def test_the_diction_is_said_only_if_somebody_listened(export):
    row = export.rows()[0]
    row = replace(row, classes=row.classes | {"pronunciation": "unclear"})
    checked = replace(row, checked_fields=("pronunciation",))
    styles = prompted_style(row, False), prompted_style(row, True), prompted_style(checked, False)
    assert ["pronunciation" in stated(style) for style in styles] == [False, True, True]
