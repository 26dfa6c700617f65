import pytest

from sa_pipeline.errors import UsageError
from sa_pipeline.inputs.languages import language_code

NAMES = {
    "zh": "zh|ZH| zh-CN |zh_Hant_TW|Chinese|Chinese (Simplified)|中文|简体中文|cmn|ｚｈ",
    "en": "en|en_US|en_US.UTF-8|en-UK|English|American English|eng|英语",
    "yue": "yue|zh-yue|Cantonese|Chinese (Cantonese)|粤语",
    "de": "de|deu|ger|German|德语|de-CH",
    "tl": "tl",
    "nan": "nan",
    "cdo": "cdo",
}


@pytest.mark.parametrize(
    ("text", "code"), [(text, code) for code, texts in NAMES.items() for text in texts.split("|")]
)
def test_names_become_codes(text, code):
    assert language_code(text) == code


@pytest.mark.parametrize(
    "text",
    [
        "",
        "xx",
        "ch",
        "man",
        "Chinse",
        "zh-en",
        "zh, en",
        "en-Chinese",
        "und",
        "TBD",
        "tba",
        "UNK",
        "mix",
        "any",
        "all",
        "yes",
        "CHS",
    ],
)
def test_an_unknown_or_mixed_language_is_an_error(text):
    with pytest.raises(UsageError, match="not a known language"):
        language_code(text)
