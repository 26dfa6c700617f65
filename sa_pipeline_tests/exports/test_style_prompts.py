import re
from dataclasses import replace
from random import Random

import pytest

from sa_pipeline.compose.style_prompt import WORDING_FILE, Style, style_prompts
from sa_pipeline.config.files import read_config
from sa_pipeline.schema.fields import FIELDS, OBSERVED_FIELDS

LANGUAGES = ("zh", "en")
FORMS = 5
UNSAID = {("accent", "other"), ("emotion", "other")}


def random_style(chance):
    fields = chance.sample(OBSERVED_FIELDS, chance.randint(1, len(OBSERVED_FIELDS)))
    classes = {
        name: tuple(
            chance.sample(FIELDS[name].classes, chance.randint(0, 2) if FIELDS[name].is_list else 1)
        )
        for name in fields
    }
    return Style(classes, chance.choice([None, "weak", "strong"]))


@pytest.mark.parametrize("language", LANGUAGES)
def test_every_class_has_words_that_no_other_class_of_its_field_has(language):
    words = read_config(WORDING_FILE)[language]["words"]
    for name in OBSERVED_FIELDS:
        assert set(words[name]) == {c for c in FIELDS[name].classes if (name, c) not in UNSAID}
        phrases = [phrase for each in words[name].values() for phrase in each]
        assert len(phrases) == len(set(phrases))


@pytest.mark.parametrize("language", LANGUAGES)
def test_the_first_prompt_says_all_that_is_known_and_each_is_well_formed(language):
    words, chance = read_config(WORDING_FILE)[language]["words"], Random(0)
    for seed in range(400):
        style = random_style(chance)
        prompts = style_prompts(style, language, FORMS, str(seed))
        for name, classes in style.classes.items():
            for each in classes if name not in ("gender", "age") else ():
                options = words[name].get(each, [""])
                assert any(w.lower() in "".join(prompts[:1]).lower() for w in options), prompts
        for text in prompts:
            assert 0 < len(text) <= 600
            assert not re.search(r"[\[\]{}|_]|  | [,.]|[,，。.]{2}|^[，。]|\b[Aa] [aeiou]", text), (
                text
            )
            assert language == "en" or not re.search("[a-z ]", text), text


@pytest.mark.parametrize("language", LANGUAGES)
@pytest.mark.parametrize("field", OBSERVED_FIELDS)
def test_one_known_label_makes_a_prompt_in_every_form_and_claims_no_other(language, field):
    first, second = (
        style_prompts(Style({field: (name,)}), language, FORMS, "0")
        for name in FIELDS[field].classes[:2]
    )
    assert all(one != other for one, other in zip(first, second, strict=True))
    if field != "gender":
        assert not re.search(
            r"\b(he|she|his|her|male|man|woman)\b|[男女她]|(?<!其)他", str(first).lower()
        )


def test_the_wordings_differ_and_the_later_ones_say_less():
    style = Style({name: FIELDS[name].classes[:1] for name in OBSERVED_FIELDS})
    prompts = style_prompts(style, "en", 20, "0")
    assert len(set(prompts)) == 20
    assert 0 < sum("laugh" in text for text in prompts[1:]) < 19
    assert style_prompts(style, "en", 3, "0") == prompts[:3] != style_prompts(style, "en", 3, "1")


def test_nothing_known_makes_no_prompt():
    assert style_prompts(Style({"emotion": ("other",), "paralinguistic": ()}), "en", 3, "0") == []


def test_only_undisputed_classes_and_the_intensity_are_taken_from_a_record(export):
    row = export.rows()[0]
    row = replace(row, classes=row.classes | {"emotion": "happy"}, emotion="开心（极弱）")
    assert Style.of(replace(row, disputed_fields=("gender", "environment"))) == Style(
        {"pitch": ("high",), "emotion": ("happy",), "background_sound": ("water",)}, "weak"
    )
