"""English numbers: the usual reading where there is just one, and a fixed one for scoring."""

import re

from num2words import num2words

from sa_pipeline.languages.figures import AMOUNT, MAX_DIGITS, Figure, spelled
from sa_pipeline.languages.text import HAN

_MONTH = (
    r"\b(?-i:January|February|March|April|May|June|July|August|September|October|November|December)"
)
_BEFORE_YEAR = rf"\b(?:in|since|until|during|year|early|late|mid-)|{_MONTH}(?: \w{{1,4}})?,?"
_COUNTED = r"(?!(?:as|is|was|this|his|its|has)\b)(?-i:[a-z]+s|people|men|women|children)\b"
_NAMED = r"\b(?:room|flight|route|highway|number|no\.|extension|call|dial|code|model|area)"
_HALF_DAY = r"[ap]\.?m\b"
_PHONE = r"(?:1-)?(?:\([0-9]{3}\) ?|[0-9]{3}-)[0-9]{3}-[0-9]{4}|0[0-9]{5,}"
_NUMBER = re.compile(r"(\$)?([0-9]+(?:,[0-9]{3}(?![0-9]))*(?:\.[0-9]+)?)( ?%|(?:st|nd|rd|th)\b)?")
_CLOCK = re.compile(r"\b([0-9]{1,2}):([0-9]{2})\b")
_CURRENCIES = {"$": ("dollar", "cent"), "€": ("euro", "cent"), "£": ("pound", None)}


def read(figure: Figure) -> str | None:
    if figure.follows(f"[{HAN}]") or figure.precedes(f"[{HAN}]"):
        return None
    if figure.matches(_PHONE):
        return " ".join(map(_words, figure.digits))
    if match := figure.matches("([01]?[0-9]|2[0-3])([:.])([0-5][0-9])"):
        if figure.precedes(_HALF_DAY) or (match[2] == ":" and match[3] != "00"):
            return _time(int(match[1]), int(match[3]))
        if figure.follows(r"\b(?:at|by|until)") and not figure.precedes(_COUNTED):
            return None
    if match := figure.matches("([1-9][0-9]{0,5})(?:st|nd|rd|th)"):
        return _words(int(match[1]), "ordinal")
    if match := figure.matches("((?:1[1-9]|20)[0-9]0|[2-9]0)'?s"):
        return re.sub("y$", "ie", _words(int(match[1]), "year")) + "s"
    if match := figure.matches(f"(?P<sign>[$€£])?{AMOUNT}(?P<unit> ?%| [a-z]+)?"):
        is_plain = figure.written.isdigit()
        return _integer(figure) if is_plain else _amount(match, figure)
    return None


def for_scoring(text: str) -> str:
    def clock(match: re.Match[str]) -> str:
        minutes = int(match[2])
        return f"{int(match[1])} " + (f"oh {minutes}" if 0 < minutes < 10 else str(minutes or ""))

    def spoken(match: re.Match[str]) -> str:
        dollar, digits, suffix = match[1], match[2].replace(",", ""), (match[3] or "").strip()
        is_whole = digits.isdigit() and len(digits) <= MAX_DIGITS
        if suffix.isalpha() and is_whole:
            return f" {num2words(int(digits), to='ordinal')} "
        if is_whole and match[0] == digits and 1100 <= int(digits) < 2100:
            return f" {num2words(int(digits), to='year')} "
        unit = ("dollar" if digits == "1" else "dollars") if dollar else suffix and "percent"
        return f" {spelled(digits, 'en')} {unit} "

    return _NUMBER.sub(spoken, _CLOCK.sub(clock, text))


def _words(number: int, kind: str = "cardinal") -> str:
    return num2words(number, to=kind).replace(",", "")


def _time(hour: int, minute: int) -> str:
    minutes = ["oh"] * (0 < minute < 10) + [_words(minute)] * (minute > 0)
    return " ".join([_words(hour), *minutes])


def _integer(figure: Figure) -> str | None:
    number = int(figure.written)
    if 1 <= number <= 31 and figure.precedes(rf"{_MONTH}\b"):
        return None  # "five March", or "the fifth of March"
    if 1 <= number <= 31 and figure.follows(_MONTH):
        return None if figure.precedes(_COUNTED) else _words(number, "ordinal")
    if number < 100 or number % 1000 == 0 or 2000 < number < 2010:
        return _words(number)
    if 1100 <= number < 2100 and figure.follows(_BEFORE_YEAR) and not figure.precedes(_COUNTED):
        return _words(number, "year")
    # "737" and "1500" are said in several ways, unless they count something.
    is_count = number % 100 == 0 or (figure.precedes(_COUNTED) and not figure.follows(_NAMED))
    return _words(number) if number < 1000 and is_count else None


def _amount(match: re.Match[str], figure: Figure) -> str | None:
    whole, part = int(match["whole"].replace(",", "")), match["part"] or ""
    unit = (match["unit"] or "").strip().replace("%", "percent")
    decimals = ["point", *(_words(int(digit)) for digit in part)] if part else []
    words = " ".join([_words(whole), *decimals, *filter(None, [unit])])
    if not match["sign"]:
        return words
    major, minor = _CURRENCIES[match["sign"]]
    if unit == "percent" or figure.precedes(f"{major}|bill|note|-"):
        return None
    if unit or not part:
        return f"{words} {major}{'' if words == 'one' else 's'}"
    if len(part) != 2 or not minor:
        return None
    amounts = [(whole, major), (int(part), minor)]
    return " and ".join(f"{_words(n)} {name}{'s' * (n > 1)}" for n, name in amounts if n) or None
