"""The one normalisation that reference and prediction both pass before their text is compared."""

import re
import unicodedata
import warnings
from decimal import Decimal

import cn2an
from num2words import CONVERTER_CLASSES, num2words

from sa_pipeline.languages.text import CHINESE_LANGUAGES, HAN, has_han, simplified

VERSION = 1
"""Raise it with any change that moves a score, so that older baselines stop comparing."""

WORD = re.compile(f"[{HAN}]|[^ {HAN}]+")
"""In normalised text. A Chinese character counts as one."""

_TAG = re.compile(r"<[^<>]{1,30}>|\[[^\[\]]{1,30}\]")
_THOUSANDS = re.compile(r"(?<![\d.])\d{1,3}(?:,\d{3})+(?!\d)")
_NUMBER = re.compile(r"(\$)?([0-9]+(?:,[0-9]{3}(?![0-9]))*(?:\.[0-9]+)?)( ?%|(?:st|nd|rd|th)\b)?")
_CLOCK = re.compile(r"\b([0-9]{1,2}):([0-9]{2})\b")
_MAX_DIGITS = 12
_HAN_NUMERALS = str.maketrans("〇两幺", "零二一")
_TITLES = {"mr": "mister", "mrs": "missus", "dr": "doctor", "ok": "okay"}
_SPACE_BY_HAN = re.compile(f" (?=[{HAN}])|(?<=[{HAN}]) ")


def normalise(text: str, language: str | None) -> str:
    """Lower-case words with single spaces. `language` is the reference's, for both sides."""
    text = _TAG.sub(" ", unicodedata.normalize("NFKC", text)).casefold()
    is_chinese = (has_han(text) and language != "ja") or (
        language in CHINESE_LANGUAGES and not re.search("[a-z]", text)
    )
    if is_chinese:
        text = _chinese_numbers(simplified(text)).translate(_HAN_NUMERALS)
    elif language in (None, "en", *CHINESE_LANGUAGES):
        text = _english_numbers(text)
    elif language and language in CONVERTER_CLASSES:
        text = re.sub("[0-9]+", lambda match: f" {_spelled(match[0], language)} ", text)
    text = re.sub("['’‘ʼ`]", "", text)
    words = "".join(c if unicodedata.category(c)[0] in "LMN" else " " for c in text).split()
    text = " ".join(_TITLES.get(word, word) for word in words)
    return _SPACE_BY_HAN.sub("", re.sub(r"\b(hundred|thousand) and\b", r"\1", text))


def _without_separators(text: str) -> str:
    return _THOUSANDS.sub(lambda match: match[0].replace(",", ""), text)


def _chinese_numbers(text: str) -> str:
    def digit_by_digit(match: re.Match[str]) -> str:
        return "".join("零一二三四五六七八九"[int(digit)] for digit in match[0])

    # Telephone numbers and codes are read digit by digit; a hyphen between numbers is no minus.
    text = re.sub(r"(?<![0-9.])(?:0[0-9]+|[0-9]{11,})", digit_by_digit, _without_separators(text))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # cn2an warns of what it leaves as it is
        return cn2an.transform(re.sub(r"(?<=\w)-", " ", text), "an2cn")


def _english_numbers(text: str) -> str:
    def clock(match: re.Match[str]) -> str:
        minutes = int(match[2])
        return f"{int(match[1])} " + (f"oh {minutes}" if 0 < minutes < 10 else str(minutes or ""))

    def spoken(match: re.Match[str]) -> str:
        dollar, digits, suffix = match[1], match[2].replace(",", ""), (match[3] or "").strip()
        is_whole = digits.isdigit() and len(digits) <= _MAX_DIGITS
        if suffix.isalpha() and is_whole:
            return f" {num2words(int(digits), to='ordinal')} "
        if is_whole and match[0] == digits and 1100 <= int(digits) < 2100:
            return f" {num2words(int(digits), to='year')} "
        unit = ("dollar" if digits == "1" else "dollars") if dollar else suffix and "percent"
        return f" {_spelled(digits, 'en')} {unit} "

    return _NUMBER.sub(spoken, _CLOCK.sub(clock, text))


def _spelled(digits: str, language: str) -> str:
    if len(digits) > _MAX_DIGITS or re.match("0[0-9]", digits):
        return " ".join(num2words(int(digit), lang=language) for digit in digits if digit != ".")
    return num2words(int(digits) if digits.isdigit() else Decimal(digits), lang=language).casefold()
